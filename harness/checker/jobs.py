"""Whole checks, from paths to receipts."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.checker.challenge import Challenge, challenge_sources
from harness.checker.check import Checker
from harness.checker.comparator_config import ComparatorConfig
from harness.checker.comparator_project import comparator_project
from harness.checker.further import choose_kernels
from harness.checker.receipt import CheckLimits, NotAccepted, Receipt
from harness.checker.submission import SOLUTION, read_submission
from harness.errors import BadInput
from harness.files import write_files
from harness.lean.environment import load_environment
from harness.lean.source import Sources
from harness.sandbox.choose import open_sandbox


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


async def open_checker(options: CheckOptions, *, own_modules: bool = True) -> Checker:
    sandbox, toolbox = await open_sandbox(options.sandbox)
    environment = load_environment(toolbox, options.project, own_modules=own_modules)
    kernels = choose_kernels(options.certify_with, environment, toolbox) if options.certify else []
    return await Checker.open(sandbox, environment, options.limits, kernels)


async def check_files(
    statement: str, origin: str, theorem: str | None, axioms: tuple[str, ...], solution: Path, options: CheckOptions
) -> dict[str, Receipt]:
    """One receipt under the name `""`, or for a folder of submissions, one under each one's name."""
    submissions = _submissions(solution)
    if options.write_comparator and "" not in submissions:
        raise BadInput("--write-comparator takes one submission, not a folder of them.")
    checker = await open_checker(options)
    challenge = (await checker.prepare(challenge_sources(statement), origin)).targeting(theorem, origin, axioms)
    checks = [_check(checker, challenge, partial(read_submission, path), options) for path in submissions.values()]
    return dict(zip(submissions, await asyncio.gather(*checks), strict=True))


async def check_comparator(file: Path, options: CheckOptions) -> Receipt:
    """Comparator always replays from nothing, so this always certifies."""
    config = ComparatorConfig.read(file, options.project)
    configured = config.kernels()
    options = replace(options, project=config.project, certify=True)
    checker = await open_checker(options, own_modules=False)
    checker.kernels = [*checker.kernels, *configured]
    sources = config.challenge_sources()
    challenge = config.target(await checker.prepare(sources, sources.root_file))
    return await _check(checker, challenge, partial(config.submission, challenge), options)


async def _check(
    checker: Checker, challenge: Challenge, read: Callable[[CheckLimits], Sources], options: CheckOptions
) -> Receipt:
    async with checker.slots:
        receipt = await checker.check(challenge, lambda: read(checker.limits), certify=options.certify)
    if options.write_comparator:
        try:
            files = comparator_project(checker.environment, challenge, read(checker.limits), receipt)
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
