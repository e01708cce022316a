"""Reading a source of Lean problems with the importer for its kind."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from harness.errors import BadInput
from harness.interfaces.track import ImportRequest
from harness.lean.checker.problem_checker import ProblemChecker
from harness.lean.checker.receipt import CheckLimits
from harness.records.imported import Imported
from harness.tracks.lean.importers.comparator import confirm, import_comparator, import_lean_eval
from harness.tracks.lean.importers.epoch import import_epoch
from harness.tracks.lean.importers.formal_conjectures import import_formal_conjectures
from harness.tracks.lean.importers.putnam import import_putnam
from harness.tracks.lean.importers.statements import import_minif2f, import_rows, import_theorems

_READERS: dict[str, Callable[[Sequence[Path]], Imported]] = {
    "epoch": import_epoch,
    "comparator": import_comparator,
    "lean-eval": import_lean_eval,
    "minif2f": import_minif2f,
    "jsonl": import_rows,
    "theorems": import_theorems,
}


def read_source(request: ImportRequest) -> Imported:
    request.refuse_shares()
    if missing := [source for source in request.sources if not source.exists()]:
        raise BadInput(f"There is no file or folder {missing[0]}.")
    if request.gives_answers and request.kind in _READERS:
        raise BadInput(f"{request.kind} has no recorded answers to give.")
    imported = _read(request)
    if not imported.problems:
        why = "".join(f" {name}: {reason}" for name, reason in list(imported.excluded.items())[:1])
        raise BadInput(f"{request.sources[0]} holds no problem that can be imported as {request.kind}.{why}")
    return imported


def _read(request: ImportRequest) -> Imported:
    if request.kind in _READERS:
        return _READERS[request.kind](request.sources)
    if request.kind == "putnam":
        return import_putnam(request.only_source(), gives_answers=request.gives_answers)
    checkout = request.only_source()
    imported = import_formal_conjectures(checkout, request.folder, gives_answers=request.gives_answers)
    if request.confirm and (checkout / ".lake/build").is_dir():
        imported.confirm = lambda: asyncio.run(_confirm(imported, checkout, request))
    return imported


async def _confirm(imported: Imported, checkout: Path, request: ImportRequest) -> None:
    request.announce(f"Having Lean confirm {len(imported.problems):,} statements. --no-confirm skips this.")
    checker = await ProblemChecker.open(
        sandbox=request.sandbox, project=checkout, limits=CheckLimits(), expose=None, certify_with=["none"]
    )
    await confirm(checker.whole, imported)
