"""Screening a whole set, where one bad statement does not stop the rest."""

from functools import partial

from harness.errors import BadInput
from harness.interfaces.track_sets import Screened
from harness.lean.checker import Checker, CheckLimits, Statement
from harness.lean.checker.campaign_settings import checker_settings
from harness.lean.checker.receipt import StatementUndecided
from harness.progress import gather_showing
from harness.records.problem import Problem, ProblemSet
from harness.records.setup import Setup
from harness.tracks.lean.screening.duplicates import duplicates
from harness.tracks.lean.screening.statement import screen


async def screen_set(problems: ProblemSet, setup: Setup) -> list[Screened]:
    checker = await Checker.open(checker_settings(setup, CheckLimits(), problems.problems))
    return await screen_problems(checker, problems)


async def screen_problems(checker: Checker, problems: ProblemSet) -> list[Screened]:
    checker.program.require_tools()
    groups = {name: group for group in duplicates(problems.problems) for name in group}

    async def look_at(problem: Problem) -> dict[str, str]:
        statement = Statement.of_problem(problem, problems.origin(problem))
        challenge = await checker.compile(statement)
        return await screen(checker.view_of(statement), challenge, problem)

    async def one(problem: Problem) -> Screened:
        try:
            warnings = await checker.repairing(partial(look_at, problem))
        except BadInput as error:
            return Screened(problem.id, str(error), {})
        except StatementUndecided as error:
            return Screened(problem.id, None, {"incomplete": str(error)[:400]})
        twins = [name for name in groups.get(problem.id, ()) if name != problem.id]
        if twins:
            warnings["duplicate"] = f"But for its names, it is the same as {', '.join(twins[:5])}."
        return Screened(problem.id, None, warnings)

    return await gather_showing("Screening the statements", one, problems.problems)
