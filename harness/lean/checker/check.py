"""The checker: compile, export, verify and, if asked, certify."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import SetupFault
from harness.files import scratch_folder
from harness.lean.checker.challenge import Challenge, compile_challenge
from harness.lean.checker.further import Case, Kernel, consult
from harness.lean.checker.program import Program, ensure_program
from harness.lean.checker.receipt import CheckLimits, NotAccepted, Reason, Receipt
from harness.lean.checker.steps import CLOSURE, Steps
from harness.lean.environment import Environment
from harness.lean.source import Sources
from harness.sandbox import Limit, Sandbox
from harness.sandbox.protocol import cores
from harness.units import show_duration

Submission = Sources | Callable[[], Sources]
"""Files, or a reader of them whose refusal becomes the verdict."""

_GRACE_SECONDS = 2


@dataclass
class Checker:
    sandbox: Sandbox
    environment: Environment
    program: Program
    limits: CheckLimits = field(default_factory=CheckLimits)
    kernels: Sequence[Kernel] = ()
    """Further checkers that certifying consults."""
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(cores()))
    """Callers take one for each check or other run of Lean."""

    @classmethod
    async def open(
        cls, sandbox: Sandbox, environment: Environment, limits: CheckLimits, kernels: Sequence[Kernel] = ()
    ) -> "Checker":
        return cls(sandbox, environment, await ensure_program(sandbox, environment.toolchain), limits, kernels)

    async def prepare(self, sources: Sources, origin: str) -> Challenge:
        """Compile a problem. A fault in it raises `BadInput`. Pick its target with `Challenge.targeting`."""
        seconds = max(self.limits.seconds, CheckLimits.seconds)  # A short limit is meant for submissions.
        limits = CheckLimits(seconds=seconds, memory=max(self.limits.memory, CheckLimits.memory))
        try:
            async with self.slots, asyncio.timeout(seconds):
                return await compile_challenge(
                    self.sandbox, self.environment, self.program, sources, origin, limits, self.slots
                )
        except TimeoutError:
            raise SetupFault(f"{origin} did not compile within {show_duration(seconds)}.") from None

    async def check(self, challenge: Challenge, submission: Submission, *, certify: bool = False) -> Receipt:
        """Judge a submission. Whatever it holds or does, the answer is a receipt."""

        async def work(steps: Steps, scratch: Path) -> None:
            sources = submission() if callable(submission) else submission
            steps.receipt.hashes["submission"] = sources.digest
            imports, export = steps.imports(sources), scratch / "export.ndjson"
            closure = scratch / "out" if certify and self.kernels else None
            if closure:
                closure.mkdir()
            await steps.compile_and_export(sources, export, with_kernel=False)
            try:
                await steps.verify(export, imports, certify=certify, closure=closure)
            except NotAccepted as failure:
                if failure.reason is not Reason.KERNEL_ERROR:
                    raise
                # An honest proof may count on the kernel to refuse a first try, as in `first | decide +kernel | …`.
                await steps.compile_and_export(sources, export, with_kernel=True)
                await steps.verify(export, imports, certify=certify, closure=closure)
            if closure:
                with steps.step("further_kernels", "consulting further kernels"):
                    await consult(self.kernels, Case(steps, sources, closure / CLOSURE))
            steps.receipt.certified = certify

        return await self._judge(challenge, work)

    async def check_export(self, challenge: Challenge, export: Path, imports: list[str]) -> Receipt:
        """Judge declarations that were exported elsewhere, over the modules `imports`."""

        async def work(steps: Steps, _scratch: Path) -> None:
            if export.stat().st_size > self.limits.export:
                raise steps.export_too_large()
            header = Sources("Solution", {"Solution.lean": "".join(f"import {module}\n" for module in imports)})
            await steps.verify(export, steps.imports(header), certify=False, closure=None)

        return await self._judge(challenge, work)

    async def _judge(self, challenge: Challenge, work: Callable[[Steps, Path], Awaitable[None]]) -> Receipt:
        started = time.monotonic()
        hashes = {"statement": challenge.digest, "environment": self.environment.digest}
        receipt = Receipt(theorems=list(challenge.theorems), hashes=hashes)
        deadline = started + self.limits.seconds
        steps = Steps(
            self.sandbox, self.environment, self.program, self.limits, self.slots, challenge, receipt, deadline
        )
        try:
            try:
                with scratch_folder() as scratch:
                    # `verify` keeps the deadline itself, so that it can tell how far it came.
                    async with asyncio.timeout(self.limits.seconds + min(_GRACE_SECONDS, self.limits.seconds / 20)):
                        await work(steps, scratch)
            except TimeoutError:
                raise self.limits.exceeded(Limit.TIME, steps.doing) from None
            except OSError as error:
                raise NotAccepted(Reason.CHECKER_FAULT, f"The checker failed while {steps.doing}: {error}.") from None
        except NotAccepted as failure:
            receipt.verdict, receipt.reason, receipt.message = failure.reason.verdict, failure.reason, str(failure)
        receipt.seconds["total"] = round(time.monotonic() - started, 3)
        return receipt
