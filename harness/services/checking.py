"""Whole checks, from paths to receipts."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.errors import BadInput
from harness.files import write_files
from harness.lean.checker.challenge import Challenge
from harness.lean.checker.check import Checker
from harness.lean.checker.comparator_config import ComparatorConfig
from harness.lean.checker.comparator_project import comparator_project
from harness.lean.checker.problem_checker import ProblemChecker
from harness.lean.checker.receipt import CheckLimits, NotAccepted, Receipt
from harness.lean.checker.submission import SOLUTION, read_submission
from harness.lean.source import Sources, Statement
from harness.text_files import read_text


@dataclass(frozen=True)
class CheckOptions:
    project: Path | None = None
    sandbox: str = "bubblewrap"
    limits: CheckLimits = field(default_factory=CheckLimits)
    certify: bool = False
    certify_with: Sequence[str] = ()
    write_comparator: Path | None = None

    def __post_init__(self) -> None:
        if self.write_comparator and self.write_comparator.exists() and any(self.write_comparator.iterdir()):
            raise BadInput(f"{self.write_comparator} is not empty. Name a new folder for the Comparator project.")


async def open_checker(options: CheckOptions) -> Checker:
    return (await _open(options)).whole


async def _open(options: CheckOptions, *, own_modules: bool = True) -> ProblemChecker:
    """The user chose both the project and the proof, so the proof sees all of the project."""
    return await ProblemChecker.open(
        sandbox=options.sandbox,
        project=options.project,
        limits=options.limits,
        expose=None,
        certify_with=options.certify_with if options.certify else ["none"],
        own_modules=own_modules,
    )


def statement_of(problem: str) -> Statement:
    """Return a file's text, or the statement of a shipped problem with that id."""
    if problem.endswith(".lean") or Path(problem).is_file():
        return Statement(read_text(Path(problem)))
    from harness.problems.sets import find_problem  # This is slow to import, and a file does not need it.

    found = find_problem(problem)
    return Statement(found.statement, found.theorem, found.axioms)


async def check_files(
    problem: str, theorem: str | None, axioms: Sequence[str], solution: Path, options: CheckOptions
) -> dict[str, Receipt]:
    """Return one receipt under the name `""`, or for a folder of submissions, one under each one's name."""
    stated = statement_of(problem)
    stated = Statement(stated.statement, theorem or stated.theorem, (*stated.axioms, *axioms))
    submissions = _submissions(solution)
    if options.write_comparator and "" not in submissions:
        raise BadInput("--write-comparator takes one submission, not a folder of them.")
    checker = await _open(options)
    challenge = await checker.challenge(stated, problem)
    checks = [_check(checker, challenge, partial(read_submission, path), options) for path in submissions.values()]
    return dict(zip(submissions, await asyncio.gather(*checks), strict=True))


async def check_comparator(file: Path, options: CheckOptions) -> Receipt:
    """Comparator always replays from nothing, so this always certifies."""
    config = ComparatorConfig.read(file, options.project)
    configured = config.kernels()
    options = replace(options, project=config.project, certify=True)
    checker = await _open(options, own_modules=False)
    checker.whole.kernels = [*checker.whole.kernels, *configured]
    sources = config.challenge_sources()
    challenge = config.target(await checker.whole.prepare(sources, sources.root_file))
    return await _check(checker, challenge, partial(config.submission, challenge), options)


async def _check(
    checker: ProblemChecker, challenge: Challenge, read: Callable[[CheckLimits], Sources], options: CheckOptions
) -> Receipt:
    receipt = await checker.check(challenge, lambda: read(options.limits), certify=options.certify)
    if options.write_comparator:
        try:
            files = comparator_project(checker.whole.environment, challenge, read(options.limits), receipt)
        except NotAccepted as failure:
            raise BadInput(f"Cannot write a Comparator project: {failure}") from None
        write_files(options.write_comparator, files)
    return receipt


def _submissions(path: Path) -> dict[str, Path]:
    if not path.exists():
        raise BadInput(f"There is no file or folder {path}.")
    if not path.is_dir():
        return {"": path.resolve()}  # The user named this file, so a link here is the user's own.
    names = sorted(child.name for child in path.iterdir() if not child.name.startswith((".", "__MACOSX")))
    if SOLUTION in names:
        return {"": path.resolve()}
    found = {name: path / name for name in names if name.endswith(".lean") or (path / name).is_dir()}
    if not found:
        raise BadInput(f"{path} holds no {SOLUTION}, and no .lean files or folders to check as submissions.")
    return found
