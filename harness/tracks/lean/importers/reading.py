"""Reading a source of Lean problems with the importer for its kind."""

import asyncio
from pathlib import Path

from harness.interfaces.track import ImportRequest
from harness.lean.checker.problem_checker import ProblemChecker
from harness.lean.checker.receipt import CheckLimits
from harness.records.imported import Imported
from harness.tracks.lean.importers.comparator import confirm, import_comparator
from harness.tracks.lean.importers.epoch import import_epoch
from harness.tracks.lean.importers.formal_conjectures import import_formal_conjectures


def read_source(request: ImportRequest) -> Imported:
    request.refuse_shares()
    if request.kind == "epoch":
        return import_epoch(request.sources)
    if request.kind == "comparator":
        return import_comparator(request.sources)
    checkout = request.only_source()
    imported = import_formal_conjectures(checkout, request.folder)
    if request.confirm and (checkout / ".lake/build").is_dir():
        imported.confirm = lambda: asyncio.run(_confirm(imported, checkout, request))
    return imported


async def _confirm(imported: Imported, checkout: Path, request: ImportRequest) -> None:
    request.announce(f"Having Lean confirm {len(imported.problems):,} statements. --no-confirm skips this.")
    checker = await ProblemChecker.open(
        sandbox=request.sandbox, project=checkout, limits=CheckLimits(), expose=None, certify_with=["none"]
    )
    await confirm(checker.whole, imported)
