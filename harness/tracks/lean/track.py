"""The Lean track."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.agent.attempt import Attempt
from harness.agent.prompts import LOOP_PROMPTS
from harness.agent.shell import INSIDE
from harness.agent.starter import Starter
from harness.agent.workspace import WORKSPACE, open_workspace
from harness.checker import Challenge, CheckLimits, read_submission
from harness.checker.challenge import prelude_digest
from harness.checker.compile import lean_flags
from harness.checker.problem_checker import ProblemChecker
from harness.checker.receipt import NotAccepted
from harness.checker.submission import SOLUTION
from harness.errors import BadInput
from harness.lean.environment import Environment
from harness.lean.view import source_mounts
from harness.problems.problem import Problem
from harness.sandbox import Box, Limits, Mount
from harness.tracks import Needs, Work
from harness.tracks.lean.checking import limits_under, open_problem_checker
from harness.tracks.lean.inventory import describe_tools
from harness.tracks.lean.live import LiveLean
from harness.tracks.lean.prompts import LEAN_PROMPTS
from harness.tracks.lean.submissions import Submissions
from harness.tracks.lean.survey import screen_problems
from harness.tracks.lean.work import LeanWork

if TYPE_CHECKING:
    from harness.agent.papers import Library


class LeanTrack:
    def __init__(self, needs: Needs, checker: ProblemChecker, installed: str, papers: "Library | None") -> None:
        self.prompts = LOOP_PROMPTS | LEAN_PROMPTS
        self._needs, self._checker, self._installed, self._papers = needs, checker, installed, papers

    @classmethod
    async def open(cls, needs: Needs) -> "LeanTrack":
        setup, budget, papers = needs.setup, needs.budget, None
        if any(model.is_batched or model.mode for model in needs.models):
            raise BadInput("Batches and modes are for the tracks that ask one question. A budget sets Lean's tools.")
        if setup.papers and "papers" in budget.tools:
            from harness.agent.papers import Library

            papers = Library.open(Path(setup.papers), setup.cutoff)
        checker = await open_problem_checker(setup, limits_under(budget), needs.max_lean, needs.registered_toolbox)
        return cls(needs, checker, await describe_tools(checker.whole.sandbox, Box()), papers)

    def fingerprint(self) -> dict[str, Any]:
        environment, sandbox = self._checker.whole.environment, self._checker.whole.sandbox
        return {
            "lean": environment.toolchain.version,
            "environment": environment.digest,
            "prelude": prelude_digest(),
            "toolbox": self._checker.toolbox.digest,
            "sandbox": sandbox.name,
            "image": sandbox.image,
            "papers": self._papers.digest if self._papers else None,
        }

    async def prepare(self) -> list[str]:
        needs = self._needs
        results = await asyncio.gather(*map(self.challenge, needs.problems.problems), return_exceptions=True)
        failures = [result for result in results if isinstance(result, BaseException)]
        if len(failures) > 1 and all(isinstance(failure, BadInput) for failure in failures):
            raise BadInput(f"{failures[0]}\n{len(failures) - 1} more cannot be run; `erdos problems screen` lists all.")
        if failures:
            raise failures[0]
        for problem in needs.problems.problems:
            self._checker.in_view_of(await self.challenge(problem))
        if not needs.screen or all(model.api == "baseline" for model in needs.models):
            return []
        screened = await screen_problems(self._checker, needs.problems)
        return [f"{each.id}: {text}" for each in screened for text in each.warnings.values()]

    async def challenge(self, problem: Problem) -> Challenge:
        return await self._checker.challenge(problem.in_lean, self._needs.problems.origin(problem))

    @asynccontextmanager
    async def work(self, attempt: Attempt) -> AsyncIterator[Work]:
        with attempt.clocks.waiting():
            challenge = await self.challenge(attempt.problem)
        starter, checker = Starter(challenge), self._checker.in_view_of(challenge)
        make_box = partial(self._box, checker.environment, challenge)
        async with (
            open_workspace(attempt, checker.sandbox, make_box, {SOLUTION: starter.text}, _proof_files) as space,
            aclosing(LiveLean(attempt, checker, space)) as live,
        ):
            submissions = Submissions(attempt, self._checker, challenge, space.folder)
            tools = [*live.tools(), *([self._papers.tool()] if self._papers else [])]
            sources = f"Library sources are under {space.box.env['LEAN_SRC_PATH'].replace(':', ', ')}."
            yield LeanWork(attempt, checker, starter, space, submissions, f"{self._installed}\n{sources}", tools)

    def _box(self, environment: Environment, challenge: Challenge, limits: Limits) -> Box:
        sources = source_mounts(environment)
        mounts: list[Mount] = [challenge.mount, *sources, *([self._papers.mount] if self._papers else [])]
        box = environment.box(mounts, ["/challenge/lib", f"{WORKSPACE}/.lake/build"], limits)
        folders = [*(mount.target.rpartition("/")[0] for mount in sources), f"{environment.toolchain.mount}/src/lean"]
        env = {
            "PATH": f"{INSIDE}/bin:{box.env['PATH']}",
            "LEAN_SRC_PATH": ":".join(dict.fromkeys([*folders, "/challenge/source"])),
            "ERDOS_LEAN": f"{environment.toolchain.mount}/bin/lean",
            "ERDOS_LEAN_FLAGS": " ".join(lean_flags({**environment.options, "linter.deprecated": "false"})),
        }
        return replace(box, env={**box.env, **env})


def _proof_files(folder: Path) -> list[str]:
    """Solution.lean and the modules that it imports."""
    try:
        return list(read_submission(folder, CheckLimits()).files)
    except NotAccepted:
        return [SOLUTION]
