"""The Lean track."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.agent.attempt import Attempt
from harness.agent.prompts import LOOP_PROMPTS
from harness.agent.shell import INSIDE
from harness.agent.starter import Starter
from harness.agent.workspace import WORKSPACE, open_workspace
from harness.checker import Challenge, Checker, CheckLimits, challenge_sources
from harness.checker.challenge import prelude_digest
from harness.checker.compile import lean_flags
from harness.checker.further import choose_kernels
from harness.checker.submission import SOLUTION
from harness.errors import BadInput
from harness.lean.environment import Environment, load_environment
from harness.lean.view import source_mounts, visible_part
from harness.problems.duplicates import duplicates
from harness.problems.problem import Problem
from harness.sandbox import Box, Limits, Mount
from harness.sandbox.choose import open_sandbox
from harness.toolbox import Toolbox
from harness.tracks import Needs, Work
from harness.tracks.lean.inventory import describe_tools
from harness.tracks.lean.live import LiveLean
from harness.tracks.lean.prompts import LEAN_PROMPTS
from harness.tracks.lean.screening import screen
from harness.tracks.lean.submissions import Submissions
from harness.tracks.lean.work import LeanWork

if TYPE_CHECKING:
    from harness.agent.papers import Library


class LeanTrack:
    def __init__(
        self, needs: Needs, checker: Checker, toolbox: Toolbox, installed: str, papers: "Library | None"
    ) -> None:
        self.prompts = LOOP_PROMPTS | LEAN_PROMPTS
        self.checker = checker
        self._needs, self._toolbox, self._installed, self._papers = needs, toolbox, installed, papers
        self._challenges: dict[str, Challenge] = {}
        self._views: dict[tuple[str, ...], Environment] = {}

    @classmethod
    async def open(cls, needs: Needs) -> "LeanTrack":
        setup, budget, papers = needs.setup, needs.budget, None
        if any(model.is_batched or model.mode for model in needs.models):
            raise BadInput("Batches and modes are for the tracks that ask one question. A budget sets Lean's tools.")
        if setup.papers and "papers" in budget.tools:
            from harness.agent.papers import Library

            papers = Library.open(Path(setup.papers), setup.cutoff)
        sandbox, toolbox = await open_sandbox(setup.sandbox, setup.toolbox, setup.image)
        environment = load_environment(toolbox, Path(setup.project) if setup.project else None)
        limits = CheckLimits(seconds=budget.check_time, memory=max(budget.memory, CheckLimits.memory))
        checker = await Checker.open(
            sandbox, environment, limits, choose_kernels(setup.certify_with, environment, toolbox)
        )
        checker.slots = asyncio.Semaphore(needs.max_lean)
        return cls(needs, checker, toolbox, await describe_tools(sandbox, Box()), papers)

    def fingerprint(self) -> dict[str, Any]:
        environment, sandbox = self.checker.environment, self.checker.sandbox
        return {
            "lean": environment.toolchain.version,
            "environment": environment.digest,
            "prelude": prelude_digest(),
            "toolbox": self._toolbox.digest,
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
        for challenge in self._challenges.values():
            self.checker_for(challenge)
        if not needs.screen or all(model.api == "baseline" for model in needs.models):
            return []
        screened = await asyncio.gather(*(self.screen(problem) for problem in needs.problems.problems))
        return [
            f"{p.id}: {text}"
            for p, found in zip(needs.problems.problems, screened, strict=True)
            for text in found.values()
        ]

    async def challenge(self, problem: Problem) -> Challenge:
        if (key := problem.digest) not in self._challenges:
            origin = self._needs.problems.origin(problem)
            compiled = await self.checker.prepare(challenge_sources(problem.statement), origin)
            self._challenges[key] = compiled.targeting(problem.theorem, origin, problem.axioms)
        return self._challenges[key]

    async def screen(self, problem: Problem) -> dict[str, str]:
        """Warnings by kind. Raises `BadInput` if the problem cannot be run at all."""
        challenge = await self.challenge(problem)
        found = await screen(self.checker_for(challenge), challenge, problem)
        if twins := [name for group in self._duplicates if problem.id in group for name in group if name != problem.id]:
            found["duplicate"] = f"But for its names, it is the same as {', '.join(twins[:5])}."
        return found

    @cached_property
    def _duplicates(self) -> list[list[str]]:
        return duplicates(self._needs.problems.problems)

    def checker_for(self, challenge: Challenge) -> Checker:
        """Over what an attempt may see. Otherwise a proof could import an answer that its author cannot read."""
        imports = tuple(challenge.sources.outside_imports())
        if imports not in self._views:
            self._views[imports] = visible_part(self.checker.environment, imports, self._needs.setup.expose)
        return replace(self.checker, environment=self._views[imports])

    @asynccontextmanager
    async def work(self, attempt: Attempt) -> AsyncIterator[Work]:
        with attempt.clocks.waiting():
            challenge = await self.challenge(attempt.problem)
        starter, checker = Starter(challenge), self.checker_for(challenge)
        make_box = partial(self._box, checker.environment, challenge)
        async with (
            open_workspace(attempt, checker.sandbox, make_box, {SOLUTION: starter.text}) as space,
            aclosing(LiveLean(attempt, checker, space)) as live,
        ):
            submissions = Submissions(attempt, checker, challenge, space.folder)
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
