"""Verifying the claims of a stranger's repository."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import harness
from harness.errors import BadInput, DiskFull, SetupFault
from harness.files import scratch_folder
from harness.lean.checker import Checker, CheckerSettings, CheckLimits, Reason, Receipt
from harness.lean.checker.challenge import refuse_sorry_as_an_axiom
from harness.lean.checker.receipt import NotAccepted, StatementUndecided
from harness.lean.projects import git, lakefile
from harness.lean.projects.packages import project_folder
from harness.lean.projects.standard import library_project
from harness.lean.repositories.bridge import bridged
from harness.lean.repositories.claims import file_name_for, find_configurations, find_theorem
from harness.lean.repositories.reading import ClaimReader, ReadClaim, read_problem
from harness.lean.repositories.repository import Repository
from harness.lean.repositories.shared_build import SharedBuild
from harness.lean.repositories.statements import CompiledStatement, compile_statement
from harness.lean.repositories.verified import Claim, Problem, Source, Verified
from harness.progress import announce
from harness.records.address import locate
from harness.services.checking.meanings import meaning_of
from harness.services.checking.projects import Consent, choose_project, refuse_to_fetch
from harness.services.checking.submissions import project_named_for, statement_of


@dataclass(frozen=True, kw_only=True)
class VerifyRequest:
    source: str | Path
    """A folder, or an address."""
    config: str | None = None
    """One configuration, or a folder of them. By default all are verified."""
    problem: str | Problem | None = None
    """The referee's own statement, in place of the configurations."""
    theorem: str | None = None
    answer: str | None = None
    module: str | None = None
    """The module that declares `answer`. By default it is searched for."""
    axioms: Sequence[str] = ()
    screen: bool = True
    sandbox: str = "bubblewrap"
    limits: CheckLimits = field(default_factory=CheckLimits.given)
    certify_with: Sequence[str] = ()
    own_cache: Path | None = None

    def __post_init__(self) -> None:
        refuse_sorry_as_an_axiom(self.axioms)
        if self.problem and self.config:
            raise BadInput("Give --config or --problem, but not both.")
        if self.problem and not self.answer:
            raise BadInput("Name the repository's theorem that settles the problem, with --answer.")
        if not self.problem and (self.answer or self.module or self.theorem):
            raise BadInput("--answer, --module and --theorem go with --problem.")


class _Declined(BadInput):
    """The user does not agree to a fetch. That ends the whole command, and not just one claim."""


def _ask(consent: Consent, address: str) -> None:
    try:
        consent(address)
    except BadInput as refusal:
        raise _Declined(str(refusal)) from None


async def verify(
    request: VerifyRequest,
    consent: Consent = refuse_to_fetch,
    on_verified: Callable[[Verified], None] = lambda _: None,
) -> list[Verified]:
    """Judge each claim in turn. One that cannot be checked is undecided, or raises its error if it is the only one."""
    repository = await asyncio.to_thread(Repository.open, request.source)
    reader = ClaimReader(repository, request.limits, partial(_ask, consent))
    # Finding and reading claims may ask the user, and only the main thread can.
    pending = _find_claims(request, repository, reader, consent)
    source = _source_of(repository)
    results = []
    with closing(_Referee(request, repository)) as referee:
        for number, each in enumerate(pending, start=1):
            if len(pending) > 1:
                announce(f"Verifying {each.name} ({number:,} of {len(pending):,}).")
            verified = Verified(
                name=each.name,
                claim=each.claim,
                source=source,
                date=datetime.now(UTC).isoformat(timespec="seconds"),
                version=harness.__version__,
            )
            try:
                await referee.judge(each.read(), verified)
            except NotAccepted as failure:
                verified.receipt = _without_a_check(failure.reason, failure)
            except (BadInput, SetupFault) as fault:
                if len(pending) == 1 or isinstance(fault, (_Declined, DiskFull)):
                    raise
                verified.receipt = _without_a_check(_reason_of(fault), fault)
            on_verified(verified)
            results.append(verified)
    return results


@dataclass(frozen=True)
class _Pending:
    name: str
    claim: Claim
    read: Callable[[], ReadClaim]


def _find_claims(
    request: VerifyRequest, repository: Repository, reader: ClaimReader, consent: Consent
) -> list[_Pending]:
    axioms = tuple(request.axioms)
    if request.problem is None or request.answer is None:
        pending = []
        for each in find_configurations(repository, request.config):
            claim = Claim(config=repository.name_of(each.file.path), permitted_axioms=axioms)
            pending.append(_Pending(each.name, claim, partial(reader.configured, each.file, claim)))
        return pending
    problem = request.problem
    own_file = None
    if isinstance(problem, str):
        own_file = Path(problem).resolve()
        stated = statement_of(problem)
        axioms = (*stated.axioms, *axioms)
        named = choose_project(None, project_named_for(problem), consent)
        project = project_folder(locate(named)) if named else None
        stated = replace(stated, theorem=request.theorem or stated.theorem)
        problem = read_problem(stated, repository, project)
    declared = find_theorem(repository, request.answer, module=request.module, problem=own_file)
    claim = Claim(
        problem=problem, answer=request.answer, module=declared.module, permitted_axioms=axioms
    )
    read = partial(reader.answering, problem, declared, claim)
    return [_Pending(file_name_for(request.answer), claim, read)]


def _source_of(repository: Repository) -> Source:
    if repository.address:
        return Source(address=str(repository.address))
    published = git.address_of_checkout(repository.top)
    return Source(folder=str(repository.top), checkout_of=str(published) if published else None)


def _reason_of(fault: BadInput | SetupFault) -> Reason:
    if isinstance(fault, StatementUndecided):
        return fault.reason
    return Reason.BAD_INPUT if isinstance(fault, BadInput) else Reason.CHECKER_FAULT


def _without_a_check(reason: Reason, failure: Exception) -> Receipt:
    return Receipt(
        verdict=reason.verdict, reason=reason, message=str(failure), seconds={"total": 0}
    )


@dataclass(frozen=True)
class _Bench:
    checker: Checker
    build: SharedBuild


class _Referee:
    """It keeps a checker and a build for each project."""

    def __init__(self, request: VerifyRequest, repository: Repository) -> None:
        self._request = request
        self._repository = repository
        self._resources = ExitStack()
        self._benches: dict[tuple[Path, Path], _Bench] = {}

    def close(self) -> None:
        self._resources.close()

    async def judge(self, claim: ReadClaim, verified: Verified) -> None:
        """Write what is learnt into `verified`, so that a fault leaves what was known before it."""
        verified.project = self._repository.name_of(claim.project.folder)
        verified.files = claim.hashes()
        verified.packages = claim.packages()
        verified.warnings = claim.warnings()
        bench = await self._bench_for(claim)
        verified.lean = bench.checker.environment.toolchain.version
        try:
            receipt = await bench.checker.repairing(partial(self._check, bench, claim))
        except BadInput as error:
            raise BadInput(claim.with_own_paths(str(error))) from None
        missing = [each.module for each in receipt.diagnostics if each.module]
        if receipt.reason is Reason.BAD_IMPORT and missing:
            receipt.message = str(claim.project.missing(missing[0]))
        receipt.message = claim.with_own_paths(receipt.message)
        receipt.diagnostics = [
            replace(
                each,
                text=claim.with_own_paths(each.text),
                file=claim.names.get(each.file or "", each.file),
            )
            for each in receipt.diagnostics
        ]
        verified.receipt = receipt

    async def _check(self, bench: _Bench, claim: ReadClaim) -> Receipt:
        checker = bench.checker
        pipeline = checker.view_of(claim.statement)
        with scratch_folder() as scratch:
            # A referee's module may have the name of one of the stranger's.
            build = SharedBuild(scratch / "build") if claim.statement.answer else bench.build
            compiled = await compile_statement(pipeline, claim.statement, build, scratch)
            receipt = await checker.check(
                compiled.statement, claim.solution.sources, memory=bench.build
            )
            if receipt.reason is Reason.STATEMENT_MISMATCH:
                receipt = await _derived(bench, claim, compiled) or receipt
            screened = compiled.as_modules if self._request.screen else None
            receipt.meaning = await meaning_of(
                pipeline, compiled.exported, claim.statement_names, screened
            )
        return receipt

    async def _bench_for(self, claim: ReadClaim) -> _Bench:
        request = self._request
        folder = claim.project.folder
        pins = list(claim.project.dependencies.pins.values()) if claim.needs_the_library else []
        library = library_project(self._repository.release_for(folder), pins)
        if (folder, library) not in self._benches:
            settings = CheckerSettings(
                project=library,
                own_modules=bool(pins),
                expose=None,
                limits=request.limits,
                certify_with=request.certify_with,
                sandbox=request.sandbox,
                own_cache=request.own_cache,
                raised=replace(lakefile.raised_limits(folder), options={}),
            )
            checker = self._resources.enter_context(closing(await Checker.open(settings)))
            for note in checker.notes:
                announce(note)
            build = SharedBuild(self._resources.enter_context(scratch_folder()) / "build")
            self._benches[folder, library] = _Bench(checker, build)
        return self._benches[folder, library]


async def _derived(bench: _Bench, claim: ReadClaim, compiled: CompiledStatement) -> Receipt | None:
    """Return a receipt if the referee's statement follows from the answer, though it is written differently."""
    answer = claim.statement.answer
    sources = bridged(compiled.exported, claim.solution.sources, answer) if answer else None
    if answer is None or sources is None:
        return None
    receipt = await bench.checker.check(
        replace(compiled.statement, answer=None), sources, memory=bench.build
    )
    return receipt if receipt.verdict.accepted else None
