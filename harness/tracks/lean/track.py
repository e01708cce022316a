"""The Lean track."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.agent.attempt import Attempt
from harness.agent.prompts import LOOP_PROMPTS
from harness.agent.shell import INSIDE
from harness.agent.starter import Starter
from harness.agent.workspace import WORKSPACE, open_workspace
from harness.checker import Challenge, Checker, CheckLimits, challenge_sources
from harness.checker.compile import lean_flags
from harness.checker.further import choose_kernels
from harness.checker.submission import SOLUTION
from harness.errors import BadInput
from harness.lean.environment import load_environment
from harness.problems.problem import Problem
from harness.sandbox import Box, Limits
from harness.sandbox.choose import open_sandbox
from harness.toolbox import Toolbox
from harness.tracks import Needs, Work
from harness.tracks.lean.prompts import LEAN_PROMPTS
from harness.tracks.lean.submissions import Submissions
from harness.tracks.lean.work import LeanWork

_PROGRAMS = {
    "pari": "PARI/GP (`gp`)",
    "python": "`python`",
    "sympy": "SymPy",
    "mpmath": "mpmath",
    "numpy": "NumPy",
    "python-flint": "python-flint",
    "networkx": "networkx",
    "cadical": "the SAT solver `cadical`",
    "gcc": "`gcc`",
    "ripgrep": "`rg`",
}


class LeanTrack:
    def __init__(self, needs: Needs, checker: Checker, toolbox: Toolbox) -> None:
        self.prompts = LOOP_PROMPTS | LEAN_PROMPTS
        self.checker = checker
        self._needs, self._toolbox = needs, toolbox
        self._challenges: dict[str, Challenge] = {}

    @classmethod
    async def open(cls, needs: Needs) -> "LeanTrack":
        setup, budget = needs.setup, needs.budget
        sandbox, toolbox = await open_sandbox(setup.sandbox)
        environment = load_environment(toolbox, Path(setup.project) if setup.project else None)
        limits = CheckLimits(seconds=budget.check_time, memory=max(budget.memory, CheckLimits.memory))
        checker = await Checker.open(
            sandbox, environment, limits, choose_kernels(setup.certify_with, environment, toolbox)
        )
        checker.slots = asyncio.Semaphore(needs.max_lean)
        return cls(needs, checker, toolbox)

    def fingerprint(self) -> dict[str, Any]:
        environment = self.checker.environment
        return {
            "lean": environment.toolchain.version,
            "environment": environment.digest,
            "toolbox": self._toolbox.digest,
            "sandbox": self.checker.sandbox.name,
        }

    async def prepare(self) -> list[str]:
        results = await asyncio.gather(*map(self.challenge, self._needs.problems.problems), return_exceptions=True)
        failures = [result for result in results if isinstance(result, BaseException)]
        if len(failures) > 1 and all(isinstance(failure, BadInput) for failure in failures):
            raise BadInput(f"{failures[0]}\n{len(failures) - 1} more cannot be run; `erdos problems screen` lists all.")
        if failures:
            raise failures[0]
        return []

    async def challenge(self, problem: Problem) -> Challenge:
        if problem.id not in self._challenges:
            origin = self._needs.problems.origin(problem)
            compiled = await self.checker.prepare(challenge_sources(problem.statement), origin)
            self._challenges[problem.id] = compiled.targeting(problem.theorem, origin, problem.axioms)
        return self._challenges[problem.id]

    @asynccontextmanager
    async def work(self, attempt: Attempt) -> AsyncIterator[Work]:
        with attempt.clocks.waiting():
            challenge = await self.challenge(attempt.problem)
        starter, checker = Starter(challenge), self.checker
        files = {SOLUTION: starter.text}
        async with open_workspace(
            attempt, checker.sandbox, lambda limits: self._box(challenge, limits), files
        ) as space:
            submissions = Submissions(attempt, checker, challenge, space.folder)
            yield LeanWork(attempt, checker, starter, space, submissions, self._describe_toolbox())

    def _box(self, challenge: Challenge, limits: Limits) -> Box:
        environment = self.checker.environment
        box = environment.box([challenge.mount], ["/challenge/lib", f"{WORKSPACE}/.lake/build"], limits)
        env = {
            "PATH": f"{INSIDE}/bin:{box.env['PATH']}",
            "ERDOS_LEAN": f"{environment.toolchain.mount}/bin/lean",
            "ERDOS_LEAN_FLAGS": " ".join(lean_flags({**environment.options, "linter.deprecated": "false"})),
        }
        return replace(box, env={**box.env, **env})

    def _describe_toolbox(self) -> str:
        programs = ", ".join(name for package, name in _PROGRAMS.items() if package in self._toolbox.packages)
        return f"Installed: {programs}. Lean's own source is in {self.checker.environment.toolchain.mount}/src/lean."
