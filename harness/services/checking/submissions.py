"""Whole checks, from paths to receipts."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.errors import BadInput
from harness.files import digest, write_files
from harness.inputs.text_files import read_text
from harness.lean.checker import Checker, CheckerSettings, Statement, challenge_sources
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.choosing_kernels import NONE
from harness.lean.checker.comparator_config import ComparatorConfig
from harness.lean.checker.comparator_project import comparator_project
from harness.lean.checker.explaining import with_the_projects_modules
from harness.lean.checker.meaning import Meaning
from harness.lean.checker.progress import CheckProgress, reporting_to
from harness.lean.checker.receipt import CheckLimits, NotAccepted, Reason, Receipt
from harness.lean.checker.resuming import resumable_build
from harness.lean.checker.submission import SOLUTION, is_a_helper, read_submission
from harness.lean.projects.lakefile import is_a_package
from harness.lean.projects.packages import project_folder
from harness.lean.source.scanner import Sources, file_module
from harness.progress import announce
from harness.records.address import Address, locate
from harness.services.checking.meanings import meaning_of

_WORTH_GOING_ON = (Reason.TIME_LIMIT, Reason.MEMORY_LIMIT)
"""After these, the user will try again with a higher limit."""


@dataclass(frozen=True)
class Judged:
    name: str | None
    """The submission's name in a folder of several."""
    receipt: Receipt
    file: str = SOLUTION
    """The user's name for the file that the receipt calls `Solution.lean`."""


@dataclass(frozen=True)
class CheckOptions:
    project: str | Path | None = None
    sandbox: str = "bubblewrap"
    limits: CheckLimits = field(default_factory=CheckLimits.given)
    certify: bool = True
    certify_with: Sequence[str] = ()
    write_comparator: Path | None = None
    answer: str | None = None
    """The submission's own name for its proof or disproof."""
    expose: Sequence[str] = ()
    """Modules of the project that every row of a batch may import."""
    show: bool | None = None
    """Whether a receipt gets its statement's meaning. By default it does if a part of that is out of sight."""

    def __post_init__(self) -> None:
        if (
            self.write_comparator
            and self.write_comparator.exists()
            and any(self.write_comparator.iterdir())
        ):
            raise BadInput(
                f"{self.write_comparator} is not empty. Name a new folder for the Comparator project."
            )


def _settings(options: CheckOptions) -> CheckerSettings:
    """The user chose both the project and the proof, so the proof sees all of the project."""
    return CheckerSettings(
        project=options.project,
        expose=None,
        limits=options.limits,
        certify_with=options.certify_with if options.certify else [NONE],
        sandbox=options.sandbox,
    )


async def _open(settings: CheckerSettings) -> Checker:
    checker = await Checker.open(settings)
    for note in checker.notes:
        announce(note)
    return checker


async def open_for_texts(options: CheckOptions, slots: int | None = None) -> Checker:
    """Open a checker for many rows. An external kernel takes longer than a row, so none is asked unless named.

    A row's time does not grow with its size, lest one that hangs hold a core for days.
    """
    settings = _settings(options)
    return await _open(
        replace(
            settings,
            expose=options.expose,
            limits=replace(options.limits, seconds_grow=False),
            certify_with=settings.certify_with or [NONE],
            slots=slots,
        )
    )


def _is_a_file(problem: str) -> bool:
    return problem.endswith(".lean") or Path(problem).is_file()


def statement_of(problem: str) -> Statement:
    """Return a file's statement, or that of a set's problem without its private answer."""
    if _is_a_file(problem):
        return Statement(challenge_sources(read_text(Path(problem))), origin=problem)
    # This is slow to import, and a file does not need it.
    from harness.problems.sets import find_problem

    return replace(Statement.of_problem(find_problem(problem), problem), private_answer=None)


def project_named_for(problem: str) -> str | None:
    """Return the address that the problem's set names, if it is of a set."""
    if _is_a_file(problem):
        return None
    from harness.problems.sets import project_of_problem

    return project_of_problem(problem)


async def check_submissions(
    problem: str,
    theorem: str | None,
    axioms: Sequence[str],
    solution: Path,
    options: CheckOptions,
    progress: CheckProgress | None = None,
) -> list[Judged]:
    """Judge one submission, or each of those in a folder. `progress` follows one that stands alone."""
    stated = statement_of(problem)
    statement = replace(
        stated,
        theorem=theorem or stated.theorem,
        axioms=(*stated.axioms, *axioms),
        answer=options.answer,
    )
    submissions = _submissions(solution)
    if options.write_comparator and None not in submissions:
        raise BadInput("--write-comparator takes one submission, not a folder of them.")
    checker = await _open(replace(_settings(options), imports=statement.sources.outside_imports()))
    await checker.compile(statement)

    async def judge(name: str | None, path: Path) -> Judged:
        is_beside_others = name is not None and not path.is_dir()
        is_own = is_a_helper if is_beside_others else _own_file_test(checker, statement)
        read = partial(read_submission, path, options.limits, is_own)
        if name is None:
            with reporting_to(progress):
                receipt = await _check_resumably(checker, statement, read, options, path)
        else:
            receipt = await _check(checker, statement, read, options)
        return Judged(name, receipt, SOLUTION if path.is_dir() else path.name)

    judged = await asyncio.gather(*(judge(name, path) for name, path in submissions.items()))
    meaning = await _meaning(checker, statement, options)
    for each in judged:
        each.receipt.meaning = meaning
    return judged


async def _meaning(checker: Checker, statement: Statement, options: CheckOptions) -> Meaning | None:
    sources = statement.sources
    is_out_of_sight = with_the_projects_modules(sources, checker.environment).files != sources.files
    if not (is_out_of_sight if options.show is None else options.show):
        return None
    challenge = await checker.compile(statement)
    names = {sources.root_file: statement.origin}
    return await meaning_of(checker.view_of(statement), challenge, names, screened=challenge)


async def check_comparator(
    file: Path, options: CheckOptions, progress: CheckProgress | None = None
) -> Receipt:
    """Comparator always replays from nothing, so this always certifies."""
    place = locate(options.project) if options.project else None
    folder = project_folder(place) if place else None
    if folder and isinstance(place, Address) and not file.exists():
        file = folder / file
    config = ComparatorConfig.read(file, folder)
    config.require_the_solution()
    statement = config.statement()
    project = options.project if isinstance(place, Address) else config.project
    options = replace(options, project=project, certify=True)
    imports = {
        *statement.sources.outside_imports(),
        *config.imports_of_the_solution(options.limits),
    }
    checker = await _open(
        replace(
            _settings(options),
            imports=imports,
            own_modules=False,
            more_kernels=config.kernels(),
            needs_nanoda=config.settings["enable_nanoda"],
        )
    )
    read = partial(config.submission, _own_file_test(checker, statement), options.limits)
    with reporting_to(progress):
        receipt = await _check_resumably(checker, statement, read, options, file)
    missing = [each.module for each in receipt.diagnostics if each.module]
    if receipt.reason is Reason.BAD_IMPORT and missing:
        raise BadInput(
            f"{file}: cannot find the module {missing[0]} in {config.project} or its packages."
        )
    receipt.meaning = await _meaning(checker, statement, options)
    return receipt


def _own_file_test(checker: Checker, statement: Statement) -> Callable[[str], bool]:
    """Return the test of whether a file is the submission's own: it is not the statement's or the library's."""

    def is_own(path: str) -> bool:
        is_the_librarys = not is_a_helper(path) and checker.environment.provides(file_module(path))
        return path not in statement.sources.files and not is_the_librarys

    return is_own


async def _check_resumably(
    checker: Checker,
    statement: Statement,
    read: Callable[[], Sources],
    options: CheckOptions,
    path: Path,
) -> Receipt:
    """Keep the compiled modules of the submission at `path` until it has a verdict, so that a later run can go on."""
    try:
        sources = read()
    except NotAccepted:
        # The checker turns the refusal into a receipt.
        return await _check(checker, statement, read, options)
    if len(sources.files) == 1:
        return await _check(checker, statement, lambda: sources, options)
    key = digest([checker.environment.view_digest, statement.sources.digest, sources.digest])
    with resumable_build(path, key) as build:
        receipt = await _check(checker, statement, lambda: sources, options, build)
        if build and receipt.reason not in _WORTH_GOING_ON:
            build.forget()
    return receipt


async def _check(
    checker: Checker,
    statement: Statement,
    read: Callable[[], Sources],
    options: CheckOptions,
    memory: BuildMemory | None = None,
) -> Receipt:
    receipt = await checker.check(statement, read, certify=options.certify, memory=memory)
    if options.write_comparator:
        try:
            files = comparator_project(
                checker.environment, await checker.compile(statement), read(), receipt
            )
        except NotAccepted as failure:
            raise BadInput(f"Cannot write a Comparator project: {failure}") from None
        write_files(options.write_comparator, files)
    return receipt


def _submissions(path: Path) -> dict[str | None, Path]:
    """Return each submission by its name. One that stands alone has none."""
    if not path.exists():
        advice = " For a repository's address, use `erdos verify`." if "@" in str(path) else ""
        raise BadInput(f"There is no file or folder {path}.{advice}")
    if not path.is_dir():
        return {None: path.resolve()}  # The user named this file, so a link here is the user's own.
    names = sorted(
        child.name for child in path.iterdir() if not child.name.startswith((".", "__MACOSX"))
    )
    if SOLUTION in names:
        return {None: path.resolve()}
    if is_a_package(path):
        raise BadInput(
            f"{path} is a Lake project, and not a folder of submissions. Judge it with "
            f"`erdos verify {path} --problem FILE --answer THEOREM`."
        )
    found: dict[str | None, Path] = {
        name: path / name for name in names if name.endswith(".lean") or (path / name).is_dir()
    }
    if not found:
        raise BadInput(
            f"{path} holds no {SOLUTION}, and no .lean files or folders to check as submissions."
        )
    return found
