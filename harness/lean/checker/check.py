"""The one way to check a proof. Files, texts, campaigns, audits and the server differ only in what they pass to it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from harness.cache import is_intact
from harness.cores import cores
from harness.errors import BadInput, CacheDamaged, SetupFault
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.challenge import Challenge
from harness.lean.checker.choosing_kernels import choose_kernels, requiring_nanoda
from harness.lean.checker.external_kernels import Kernel
from harness.lean.checker.kernel_trial import faults_on_trial, sound_kernels
from harness.lean.checker.pipeline import Pipeline, Submission
from harness.lean.checker.program import Program, ensure_program
from harness.lean.checker.receipt import CheckLimits, Receipt
from harness.lean.checker.statement import Statement
from harness.lean.checker.statement_compiler import require_imports
from harness.lean.checker.untrusted_statements import UntrustedStatements, Use
from harness.lean.environment import Environment, RaisedLimits
from harness.lean.projects.set_up import ProjectRequest, set_up
from harness.lean.projects.view import visible_part
from harness.lean.toolchain import Toolchain
from harness.sandbox import Sandbox
from harness.sandbox.choose import open_sandbox
from harness.toolbox import Toolbox

T = TypeVar("T")
TakeSlot = Callable[[], AbstractAsyncContextManager[None]]
_MOST_REPAIRS = 3
# A stranger reads this, so it is the same for a hidden module as for one that does not exist.
_HIDDEN = " The server hides its project's own modules unless it names them with --expose."


@dataclass(frozen=True, kw_only=True)
class CheckerSettings:
    project: str | Path | None = None
    imports: Collection[str] = ()
    """What the statements will import, where that is known. A folder that has not built these is built further."""
    own_modules: bool = True
    """Without this, only the project's dependencies are a library."""
    expose: Sequence[str] | None = ()
    """A proof sees the project's modules that its statement imports, and these. With None it sees them all."""
    limits: CheckLimits = field(default_factory=CheckLimits)
    certify_with: Sequence[str] = ()
    more_kernels: Sequence[Kernel] = ()
    needs_nanoda: bool = False
    slots: int | None = None
    """How many runs of Lean there may be at once. By default there is one for each core."""
    sandbox: str = "bubblewrap"
    toolbox: str = "default"
    image: str | None = None
    registered_toolbox: str | None = None
    own_cache: Path | None = None
    """With this, compiled statements and warm libraries are kept there, and none is taken from another process."""
    raised: RaisedLimits | None = None
    """These take the place of the limits that the project raises."""

    @property
    def project_request(self) -> ProjectRequest | None:
        if self.project:
            return ProjectRequest(self.project, self.imports, self.own_modules)
        return None


class Checker:
    """It owns the compiled statements, each one's view of the environment, the slots for Lean and the kernels."""

    def __init__(
        self, settings: CheckerSettings, pipeline: Pipeline, toolbox: Toolbox, notes: list[str]
    ) -> None:
        self.toolbox = toolbox
        self.notes = notes
        """Why a kernel that would be consulted by default is not."""
        self._settings = settings
        self._pipeline = pipeline
        self._trusted: dict[str, Challenge] = {}
        self._untrusted = UntrustedStatements()
        self._views: dict[tuple[str, ...], Environment] = {}

    @classmethod
    async def open(cls, settings: CheckerSettings) -> "Checker":
        """Install, fetch and build whatever is needed."""
        sandbox, toolbox = await open_sandbox(
            settings.sandbox, settings.toolbox, settings.image, settings.registered_toolbox
        )
        request = settings.project_request
        if request:
            environment = await set_up(request, sandbox, toolbox, partial(ensure_program, sandbox))
        else:
            environment = Environment(Toolchain.of_toolbox(toolbox))
        environment = replace(environment, raised=settings.raised or environment.raised)
        pipeline = Pipeline(
            sandbox,
            environment,
            await ensure_program(sandbox, environment.toolchain),
            settings.limits,
            slots=asyncio.Semaphore(settings.slots or cores()),
            own_cache=settings.own_cache,
        )
        if pipeline.warm.cache.limit:
            pipeline.warm.cache.trim()
        choice = await choose_kernels(
            settings.certify_with, environment.toolchain, toolbox, partial(sound_kernels, pipeline)
        )
        kernels = [*choice.kernels, *settings.more_kernels]
        if settings.needs_nanoda:
            kernels = requiring_nanoda(kernels)
        pipeline = replace(pipeline, kernels=kernels)
        return cls(settings, pipeline, toolbox, choice.notes)

    def close(self) -> None:
        self._untrusted.close()

    @property
    def sandbox(self) -> Sandbox:
        return self._pipeline.sandbox

    @property
    def environment(self) -> Environment:
        return self._pipeline.environment

    @property
    def program(self) -> Program:
        return self._pipeline.program

    @property
    def limits(self) -> CheckLimits:
        return self._pipeline.limits

    @property
    def slots(self) -> asyncio.Semaphore:
        return self._pipeline.slots

    @property
    def has_external_kernels(self) -> bool:
        return bool(self._pipeline.kernels)

    async def check(
        self,
        statement: Statement,
        submission: Submission,
        *,
        certify: bool = True,
        take_slot: TakeSlot | None = None,
        memory: BuildMemory | None = None,
        seconds: float | None = None,
    ) -> Receipt:
        """Wait for a slot, and judge the submission over the statement's view.

        Whatever the submission holds or does, the answer is a receipt. A statement that cannot be used raises
        `BadInput`. A caller that times its wait passes its own way to take a slot. `seconds` takes the place of the
        checker's time limit.
        """

        async def check_once() -> Receipt:
            view = self.view_of(statement)
            if view.environment.project and not statement.widens_the_view:
                require_imports(view.environment, statement.sources, statement.origin, _HIDDEN)
            if seconds is not None:
                view = replace(view, limits=replace(view.limits, seconds=seconds))
            async with self._challenge_for(statement, submission, view) as challenge:
                slot = take_slot() if take_slot else view.slots
                return await view.check(
                    challenge, submission, certify=certify, memory=memory, slot=slot
                )

        return await self.repairing(check_once)

    async def compile(self, statement: Statement) -> Challenge:
        """Compile a trusted statement, or raise `BadInput` if it cannot be used."""
        challenge = await self._compile(statement)
        if not challenge.holes or statement.private_answer is None:
            return challenge
        answered = statement.with_the_private_answer(challenge.theorems[0])
        try:
            reference = await self._compile(answered)
        except BadInput as error:
            raise BadInput(
                f"{statement.origin} cannot be used with its private answer filled in. {error}"
            ) from None
        if reference.holes:  # Whatever filled those would pass for the reference.
            raise BadInput(
                f"{statement.origin}: its private answer leaves {reference.holes[0]} open. Write each hole as "
                "`:= sorry`."
            )
        return replace(challenge, reference=replace(reference, disproofs=False))

    def view_of(self, statement: Statement) -> Pipeline:
        """Return Lean over what an attempt may see, lest a proof import an answer that its author cannot read."""
        if self._settings.expose is None:
            return self._pipeline
        imports = tuple(statement.sources.outside_imports()) if statement.widens_the_view else ()
        if imports not in self._views:
            self._views[imports] = visible_part(self.environment, imports, self._settings.expose)
        return replace(self._pipeline, environment=self._views[imports])

    async def require_working_kernels(self) -> None:
        """Raise `SetupFault` unless each external kernel accepts a good proof and refuses a bad one."""
        faults = await self.repairing(
            partial(faults_on_trial, self._pipeline, self._pipeline.kernels)
        )
        fault = next(filter(None, faults), None)
        if fault:
            raise SetupFault(fault)

    async def repairing(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do `work`. If the cache is damaged under it, make the damaged parts again, and start the work afresh."""
        for _ in range(_MOST_REPAIRS):
            try:
                return await work()
            except CacheDamaged:
                await self._repair()
        return await work()

    async def _repair(self) -> None:
        settings = self._settings
        await open_sandbox(
            settings.sandbox, settings.toolbox, settings.image, settings.registered_toolbox
        )
        await ensure_program(self.sandbox, self.environment.toolchain)
        self._views.clear()
        folders = [library.folder for library in self.environment.libraries]
        if settings.project_request and not all(map(is_intact, folders)):
            await set_up(settings.project_request, self.sandbox, self.toolbox)
        if not all(map(is_intact, folders)):
            raise CacheDamaged(
                "Our copy of the project was damaged, and the project has changed since it was copied."
            )

    async def _compile(self, statement: Statement) -> Challenge:
        key = statement.sources.digest
        if key not in self._trusted or not is_intact(self._trusted[key].folder):
            prepare = partial(self._pipeline.prepare, statement.sources, statement.origin)
            self._trusted[key] = await self.repairing(prepare)
        return statement.aim(self._trusted[key])

    @asynccontextmanager
    async def _challenge_for(
        self, statement: Statement, submission: Submission, view: Pipeline
    ) -> AsyncIterator[Challenge]:
        if statement.compiled:
            yield statement.aim(statement.compiled)
            return
        if statement.is_trusted:
            yield await self.compile(statement)
            return
        use = Use.by(submission, statement)
        async with self._untrusted.compiled(statement, view, use) as compiled:
            yield statement.aim(compiled)
