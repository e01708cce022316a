"""Having models review statements, and recording what people rule on them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from harness.errors import BadInput
from harness.files import write_files
from harness.interfaces.auxiliary import Job, lean_auxiliary_set, results_of
from harness.ledger import Ledger
from harness.ledger.rulings import add_ruling
from harness.problems.reviews import review_campaigns
from harness.problems.sets import find_problem, load_set
from harness.records.cost import Cost, sum_of
from harness.records.problem import LEAN, Problem, ProblemSet
from harness.records.reviews import Reviews, Ruled
from harness.services.grading.auxiliary import AuxiliaryRunner


@dataclass(frozen=True)
class ReviewRun:
    campaigns: list[str]
    cost: Cost
    exit_status: int


def require_lean(problems: ProblemSet) -> None:
    if problems.track != LEAN:
        raise BadInput(
            f"Only Lean statements can be reviewed, and {problems.name} is of the track {problems.track}."
        )


def review_set(
    runner: AuxiliaryRunner, problems: ProblemSet, model_names: Sequence[str]
) -> ReviewRun:
    """Have each model review the statements that it has not yet. Those that lack the same models share a campaign."""
    models = runner.models(*model_names)
    work = lean_auxiliary_set(Job.REVIEW, map(_for_a_reviewer, problems.problems))
    finished = _finished_reviews(runner)
    waiting = defaultdict(list)
    for problem in work.problems:
        lacking = tuple(each.name for each in models if each.name not in finished[problem.digest])
        if lacking:
            waiting[lacking].append(problem)
    campaigns: list[str] = []
    cost = Cost()
    status = 0
    for lacking, statements in waiting.items():
        reviewers = [each for each in models if each.name in lacking]
        part = replace(work, problems=tuple(statements))
        name, status = runner.after_spending(cost).run(work.name, part, reviewers)
        campaigns.append(name)
        cost = sum_of([cost, runner.cost_of(name)])
        if status:
            break
    return ReviewRun(campaigns=campaigns, cost=cost, exit_status=status)


def _finished_reviews(runner: AuxiliaryRunner) -> defaultdict[str, set[str]]:
    """Return the models that have finished each task with this project and at least this cap, by the task's hash.

    A paused campaign does not count. Its statements are all still waiting, so the same command resumes it.
    """
    finished: defaultdict[str, set[str]] = defaultdict(set)
    for registration in review_campaigns(runner.ledger):
        is_as_good = (
            registration.is_complete
            and registration.budget.max_usd >= runner.max_usd
            and registration.settings.setup.project == runner.setup.project
        )
        if is_as_good:
            results = results_of(runner.ledger, registration.name)
            for task in registration.all_problems():
                finished[task.digest] |= {
                    model
                    for model, review in results[task.id].items()
                    if review and review.get("is_complete")
                }
    return finished


def _for_a_reviewer(problem: Problem) -> Problem:
    """Keep only what a review depends on, so that a new topic or label does not buy it again."""
    truth = problem.private.get("truth")
    return Problem(
        id=problem.id,
        statement=problem.statement,
        theorem=problem.theorem,
        axioms=problem.axioms,
        informal=problem.informal or str(problem.private.get("source_text", "")),
        status=problem.status,
        private={} if truth is None else {"truth": truth},
    )


def find_statement(name: str, theorem: str | None) -> Problem:
    """Return the problem that `ID`, `SET:ID` or a Lean file names."""
    if name.endswith(".lean"):
        found = load_set(name)
    else:
        if ":" in name:
            require_lean(load_set(name.partition(":")[0]))
        found = ProblemSet(name, (find_problem(name),))
    return found.targeting(theorem).problems[0]


def rule_on(
    ledger: Ledger,
    problem: Problem,
    *,
    ruling: Literal["approved", "refused"],
    by: str,
    reason: str,
) -> None:
    if not by.strip():
        raise BadInput("Say who read the statement, with --by.")
    if not reason.strip():
        raise BadInput("Say why, with --reason.")
    ruled = Ruled(problem=problem.id, by=by.strip(), ruling=ruling, reason=reason.strip())
    add_ruling(ledger, problem.statement_digest, ruled)


def write_evidence(reviews: Mapping[str, Reviews], folder: Path) -> None:
    """Write each review's fix and accepted evidence, in a folder that is named for its problem and its attempt."""
    files = {}
    for name, each in reviews.items():
        for review in each.by_models:
            place = f"{_file_name(name)}/{_file_name(review.attempt)}"
            if review.fix:
                files[f"{place}/Fix.lean"] = review.fix
            for number, finding in enumerate(review.findings, start=1):
                if finding.evidence:
                    texts = {"Challenge.lean": finding.evidence.challenge, **finding.evidence.files}
                    files |= {f"{place}/{number}/{path}": text for path, text in texts.items()}
    write_files(folder, files)


def _file_name(name: str) -> str:
    return re.sub(r"[^\w+-]", "_", name)[:100]
