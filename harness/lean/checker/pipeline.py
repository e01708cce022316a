"""Lean over one view of an environment, and the order of a check's steps: compile, export, verify and certify."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.cache import Watch
from harness.cores import cores
from harness.files import cache_folder, scratch_folder
from harness.lean.checker.blame import blame_the_work
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.challenge import Challenge
from harness.lean.checker.choosing_snapshots import Snapshots
from harness.lean.checker.external_kernels import Case, Kernel, consult
from harness.lean.checker.forking import Forking
from harness.lean.checker.hints import add_hint
from harness.lean.checker.parents import Parents
from harness.lean.checker.parts import PartSizes
from harness.lean.checker.program import Program
from harness.lean.checker.receipt import CheckLimits, NotAccepted, Reason, Receipt
from harness.lean.checker.showing import reprint_mismatch
from harness.lean.checker.statement_compiler import StatementCompiler
from harness.lean.checker.steps import Steps
from harness.lean.checker.verifier import CLOSURE
from harness.lean.checker.warm import AT_ONCE, WHEN_REPEATED, Imports, Warm
from harness.lean.checker.warm_cache import WarmCache
from harness.lean.environment import Environment
from harness.lean.source.scanner import Sources
from harness.records.outcomes import Verdict
from harness.sandbox import Limit, Sandbox
from harness.scans import Scans

Submission = Sources | Callable[[], Sources]
"""Files, or a reader of them whose refusal becomes the verdict."""

_GRACE_SECONDS = 2
_SPOILS_A_BUILD = (Reason.BAD_EXPORT, Reason.DISK_LIMIT, Reason.CHECKER_FAULT)


@dataclass(frozen=True)
class Pipeline:
    sandbox: Sandbox
    environment: Environment
    program: Program
    limits: CheckLimits = field(default_factory=CheckLimits)
    kernels: Sequence[Kernel] = ()
    """The external kernels that certifying consults."""
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(cores()))
    """Callers take one for each check or other run of Lean."""
    own_cache: Path | None = None
    """With this, compiled statements and warm libraries are kept there, and none is taken from another process."""
    parents: Parents = field(default_factory=Parents)
    part_sizes: PartSizes = field(default_factory=PartSizes)
    scans: Scans = field(default_factory=Scans)

    @property
    def forking(self) -> Forking:
        return Forking(self.parents, self.warm, self.limits, self.part_sizes)

    @property
    def warm(self) -> Warm:
        return Warm(
            WarmCache.under(self.own_cache),
            self.sandbox,
            self.environment,
            self.program,
            self.scans,
        )

    async def prepare(self, sources: Sources, origin: str) -> Challenge:
        """Compile a problem. A fault in it raises `BadInput`. Pick its target with `Challenge.targeting`."""
        # A short limit is meant for submissions.
        seconds = max(self.limits.seconds, CheckLimits.seconds)
        limits = CheckLimits(seconds=seconds, memory=max(self.limits.memory, CheckLimits.memory))
        async with self.slots:
            compiler = StatementCompiler(self.warm, limits, self.slots, sources, origin)
            return await compiler.kept((self.own_cache or cache_folder()) / "challenges")

    def snapshots(self, challenge: Challenge) -> Snapshots:
        return Snapshots(self.warm, challenge, is_shared=self.own_cache is None)

    def watch(self, challenge: Challenge, *more: Path) -> Watch:
        """Start to watch all of the cache that a check of `challenge` reads."""
        statements = [
            each.folder for each in (challenge, challenge.reference) if each and each.is_trusted
        ]
        return self.warm.watch(*statements, *more)

    async def check(
        self,
        challenge: Challenge,
        submission: Submission,
        *,
        certify: bool = False,
        memory: BuildMemory | None = None,
        slot: AbstractAsyncContextManager[None] | None = None,
    ) -> Receipt:
        """Judge a submission. Whatever it holds or does, the answer is a receipt, unless this raises `CacheDamaged`.

        With `memory`, unchanged modules are not compiled again. A proof is certified only as built from nothing, since
        that is how its recorded files will be checked by anyone else. That second check has a clock of its own.

        `slot` is held while Lean runs. It is free again while the check waits for a scan of the cache.
        """
        async with self.watch(challenge).over(), slot or nullcontext():
            return await self._check(challenge, submission, certify, memory)

    async def _check(
        self,
        challenge: Challenge,
        submission: Submission,
        certify: bool,
        memory: BuildMemory | None,
    ) -> Receipt:
        steps = self.steps(challenge)
        try:
            sources = submission() if callable(submission) else submission
            steps.receipt.hashes["submission"] = sources.digest
            imports = steps.imports(sources)
        except NotAccepted as failure:
            steps.receipt.seconds["total"] = 0
            return _refused(steps.receipt, failure)
        steps.limits = self.limits.grown_for(sources)
        steps.forking = replace(steps.forking, limits=steps.limits)
        async with AsyncExitStack() as held:
            await self._warm_up(steps, sources, imports, held)
            if memory is None or memory.is_in_use:
                memory = None
            else:
                held.enter_context(memory.in_use())
            reuses_modules = bool(memory and memory.start(sources))
            replays = certify and not reuses_modules
            receipt = await self._judge(
                steps, partial(self._work, steps, sources, imports, replays, memory)
            )
            if memory and receipt.reason in _SPOILS_A_BUILD:
                memory.forget()
            if steps.library and steps.to_learn:
                await self.warm.learn(
                    steps.library, steps.to_learn, replays=replays, seconds=self.limits.seconds
                )
            steps.chain = blame_the_work(receipt, sources, steps.chain)
            await reprint_mismatch(steps, imports)
        add_hint(receipt, sources, steps.chain, challenge.sources)
        if reuses_modules and (
            receipt.reason in _SPOILS_A_BUILD or (certify and receipt.reason is None)
        ):
            return await self._check(challenge, sources, certify, None)
        return receipt

    async def _warm_up(
        self, steps: Steps, sources: Sources, imports: Imports, held: AsyncExitStack
    ) -> None:
        """This is the library's cost and not the submission's, so it comes before the check's clock starts."""
        challenge = steps.challenge
        steps.snapshots = await self.snapshots(challenge).for_files(sources, held)
        is_expected = challenge.is_trusted and imports.library == challenge.imports.library
        entry = self.warm.library(imports.library, after=AT_ONCE if is_expected else WHEN_REPEATED)
        steps.library = await held.enter_async_context(entry)

    async def _work(
        self,
        steps: Steps,
        sources: Sources,
        imports: Imports,
        certify: bool,
        memory: BuildMemory | None,
        scratch: Path,
    ) -> None:
        export = scratch / "export.ndjson"
        closure = scratch / "out" if certify and self.kernels else None
        if closure:
            closure.mkdir()

        async def build_and_verify(*, with_kernel: bool, memory: BuildMemory | None) -> None:
            await steps.compile_and_export(sources, export, with_kernel=with_kernel, memory=memory)
            await steps.verify(export, imports, certify=certify, closure=closure, memory=memory)

        try:
            await build_and_verify(with_kernel=False, memory=memory)
        except NotAccepted as failure:
            if failure.reason is not Reason.KERNEL_ERROR:
                raise
            # An honest proof may count on the kernel to refuse a first try, as in `first | decide +kernel | …`.
            await build_and_verify(with_kernel=True, memory=None)
        if (
            certify
            and (reference := steps.challenge.reference)
            and await steps.matches(reference, export, imports)
        ):
            steps.receipt.needs_review = []
        if closure and steps.clock:
            steps.clock.reschedule(None)  # Each external kernel has a time limit of its own.
            with steps.step("external_kernels", "consulting external kernels"):
                await consult(self.kernels, Case(steps, sources, closure / CLOSURE))
        steps.receipt.certified = certify

    async def check_export(self, challenge: Challenge, export: Path, imports: list[str]) -> Receipt:
        """Judge declarations that were exported elsewhere, over the modules `imports`."""
        steps = self.steps(challenge)

        async def work(_scratch: Path) -> None:
            if export.stat().st_size > self.limits.export:
                raise steps.export_too_large()
            header = Sources(
                "Solution", {"Solution.lean": "".join(f"import {module}\n" for module in imports)}
            )
            await steps.verify(export, steps.imports(header), certify=False, closure=None)

        return await self._judge(steps, work)

    def steps(self, challenge: Challenge) -> Steps:
        hashes = {"statement": challenge.digest, "environment": self.environment.digest}
        receipt = Receipt(
            theorems=list(challenge.theorems), holes=list(challenge.holes), hashes=hashes
        )
        return Steps(
            self.sandbox,
            self.environment,
            self.program,
            self.limits,
            self.slots,
            challenge,
            receipt,
            self.forking,
        )

    async def _judge(self, steps: Steps, work: Callable[[Path], Awaitable[None]]) -> Receipt:
        started = time.monotonic()
        receipt = steps.receipt
        limits = steps.limits
        steps.deadline = started + limits.seconds
        try:
            try:
                with scratch_folder() as scratch:
                    # `verify` keeps the deadline itself, so that it can tell how far it came.
                    seconds = limits.seconds + min(_GRACE_SECONDS, limits.seconds / 20)
                    async with asyncio.timeout(seconds) as steps.clock:
                        await work(scratch)
            except TimeoutError:
                raise limits.exceeded(Limit.TIME, steps.doing) from None
            except OSError as error:
                raise NotAccepted(
                    Reason.CHECKER_FAULT, f"The checker failed while {steps.doing}: {error}."
                ) from None
        except NotAccepted as failure:
            _refused(receipt, failure)
        if receipt.verdict.accepted and receipt.needs_review:
            receipt.verdict = Verdict.NEEDS_REVIEW
        receipt.seconds["total"] = round(time.monotonic() - started, 3)
        return receipt


def _refused(receipt: Receipt, failure: NotAccepted) -> Receipt:
    receipt.verdict = failure.reason.verdict
    receipt.reason = failure.reason
    receipt.message = str(failure)
    receipt.diagnostics = failure.diagnostics
    return receipt
