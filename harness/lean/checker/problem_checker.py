"""The one way to check a proof for a problem: in a campaign, in an audit, on the server and on the command line."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import BadInput
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.challenge import Challenge, challenge_sources
from harness.lean.checker.check import Checker, Submission
from harness.lean.checker.further import choose_kernels
from harness.lean.checker.receipt import CheckLimits, Receipt
from harness.lean.environment import Environment, load_environment
from harness.lean.holes import filled
from harness.lean.source import Statement, StatesATheorem
from harness.lean.view import visible_part
from harness.sandbox.choose import open_sandbox
from harness.sandbox.protocol import cores
from harness.toolbox import Toolbox

if TYPE_CHECKING:
    from harness.records.problem import Problem


class ProblemChecker:
    """It owns the compiled statements, each one's view of the environment, the slots for Lean and the kernels."""

    def __init__(self, whole: Checker, toolbox: Toolbox, expose: Sequence[str] | None) -> None:
        self.whole, self.toolbox, self._expose = whole, toolbox, expose
        self._challenges: dict[Statement, Challenge] = {}
        self._views: dict[tuple[str, ...], Environment] = {}

    @classmethod
    async def open(
        cls,
        *,
        sandbox: str,
        project: str | Path | None,
        limits: CheckLimits,
        expose: Sequence[str] | None,
        certify_with: Sequence[str] = (),
        slots: int | None = None,
        toolbox: str = "default",
        image: str | None = None,
        registered_toolbox: str | None = None,
        own_modules: bool = True,
        own_cache: Path | None = None,
    ) -> "ProblemChecker":
        """A proof sees the project's modules that its statement imports and those in `expose`, or with None, all."""
        isolation, tools = await open_sandbox(sandbox, toolbox, image, registered_toolbox)
        environment = load_environment(tools, Path(project) if project else None, own_modules=own_modules)
        whole = await Checker.open(isolation, environment, limits, choose_kernels(certify_with, environment, tools))
        whole.slots, whole.own_cache = asyncio.Semaphore(slots or cores()), own_cache
        return cls(whole, tools, expose)

    async def challenge(self, problem: StatesATheorem, origin: str) -> Challenge:
        """Compile a problem, or raise `BadInput` if it cannot be used. `origin` is its name in messages."""
        key = Statement(problem.statement, problem.theorem, problem.axioms)
        if key not in self._challenges:
            compiled = await self.whole.prepare(challenge_sources(key.statement), origin)
            self._challenges[key] = compiled.targeting(key.theorem, origin, key.axioms)
        return self._challenges[key]

    async def with_reference(self, problem: "Problem", origin: str) -> Challenge:
        """Do as `challenge` does, and if the problem has holes and private answers, compile it with those too."""
        challenge = await self.challenge(problem, origin)
        if not challenge.holes or "answer" not in problem.private:
            return challenge
        text = filled(problem.statement, problem.private["answer"], origin)
        try:
            reference = await self.challenge(Statement(text, challenge.theorems[0], problem.axioms), origin)
        except BadInput as error:
            raise BadInput(f"{origin} cannot be used with its private answer filled in. {error}") from None
        if reference.holes:  # Whatever filled those would pass for the reference.
            raise BadInput(
                f"{origin}: its private answer leaves {reference.holes[0]} open. Write each hole as `:= sorry`."
            )
        return replace(challenge, reference=replace(reference, disproofs=False))

    def in_view_of(self, challenge: Challenge) -> Checker:
        """Return a checker over what an attempt may see, lest a proof import an answer that its author cannot read."""
        return self.in_view_of_imports(tuple(challenge.sources.outside_imports()))

    def in_view_of_imports(self, imports: tuple[str, ...]) -> Checker:
        if self._expose is None:
            return self.whole
        if imports not in self._views:
            self._views[imports] = visible_part(self.whole.environment, imports, self._expose)
        return replace(self.whole, environment=self._views[imports])

    async def check(
        self,
        challenge: Challenge,
        submission: Submission,
        *,
        certify: bool,
        slot: AbstractAsyncContextManager[None] | None = None,
        memory: BuildMemory | None = None,
    ) -> Receipt:
        """Wait for a slot, and judge the submission. A caller that times its wait passes its own way to take one."""
        checker = self.in_view_of(challenge)
        async with slot or checker.slots:
            receipt = await checker.check(challenge, submission, certify=certify, memory=memory)
        if not receipt.verdict.accepted:  # A library that has gone would look like a bad import.
            checker.environment.box([], [], checker.limits.sandbox).require_mounts()
        return receipt
