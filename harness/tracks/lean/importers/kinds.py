"""The kinds of source that Lean problems are imported from. A new importer gets a line in `READERS`."""

import asyncio
from dataclasses import replace
from pathlib import Path

from harness.errors import BadInput
from harness.inputs.quantities import show_count
from harness.interfaces.track_sets import Importer, ImportRequest
from harness.lean.checker import Checker, CheckerSettings
from harness.lean.projects import git
from harness.lean.projects.lakefile import is_a_package
from harness.progress import announce
from harness.records.address import parse_address
from harness.records.imported import Imported
from harness.tracks.lean.importers.comparator import import_comparator, import_lean_eval
from harness.tracks.lean.importers.confirming import confirm
from harness.tracks.lean.importers.epoch import import_epoch
from harness.tracks.lean.importers.formal_conjectures import import_formal_conjectures
from harness.tracks.lean.importers.putnam import import_putnam
from harness.tracks.lean.importers.statements import import_minif2f, import_rows, import_theorems


def _formal_conjectures(request: ImportRequest) -> Imported:
    checkout = request.only_source()
    imported = import_formal_conjectures(
        checkout, request.folder, gives_answers=request.gives_answers
    )
    if request.confirm and (checkout in request.addresses or (checkout / ".lake/build").is_dir()):
        project = request.addresses.get(checkout, checkout)
        imported.confirm = lambda: asyncio.run(_confirm(imported, project, request))
    return imported


READERS: dict[str, Importer] = {
    "formal-conjectures": _formal_conjectures,
    "epoch": lambda request: import_epoch(request.sources),
    "minif2f": lambda request: import_minif2f(request.sources),
    "putnam": lambda request: import_putnam(
        request.only_source(), gives_answers=request.gives_answers
    ),
    "lean-eval": lambda request: import_lean_eval(request.sources),
    "comparator": lambda request: import_comparator(request.sources),
    "jsonl": lambda request: import_rows(request.sources, request.header),
    "theorems": lambda request: import_theorems(request.sources),
}
_WITH_RECORDED_ANSWERS = ("formal-conjectures", "putnam")


def import_source(request: ImportRequest) -> Imported:
    request.refuse_shares()
    missing = [source for source in request.sources if not source.exists()]
    if missing:
        raise BadInput(f"There is no file or folder {missing[0]}.")
    if request.gives_answers and request.kind not in _WITH_RECORDED_ANSWERS:
        raise BadInput(f"{request.kind} has no recorded answers to give.")
    imported = READERS[request.kind](request)
    if not imported.problems:
        why = "".join(f" {name}: {reason}" for name, reason in list(imported.excluded.items())[:1])
        raise BadInput(
            f"{request.sources[0]} holds no problem that can be imported as {request.kind}.{why}"
        )
    imported.project = imported.project or _project_of(request)
    return imported


def _project_of(request: ImportRequest) -> str | None:
    """Return the address of the Lake project that holds the sources, if they are all in one that has an address."""
    projects = {
        _project_around(source, request.addresses.get(source)) for source in request.sources
    }
    if len(projects) == 1:
        return projects.pop()
    return None


def _project_around(source: Path, address: str | None) -> str | None:
    place = source.resolve()
    # PutnamBench keeps its project in `lean4`.
    candidates = [place / "lean4", place, *place.parents]
    project = next(filter(is_a_package, candidates), None)
    if project is None:
        return None
    if address is None:
        found = git.address_of_checkout(project)
        return str(found) if found else None
    fetched = parse_address(address)
    checkout = git.fetch(fetched)
    if not project.is_relative_to(checkout):
        return None
    return str(replace(fetched, folder="/".join(project.relative_to(checkout).parts)))


async def _confirm(imported: Imported, project: str | Path, request: ImportRequest) -> None:
    announce(
        f"Having Lean confirm {show_count(len(imported.problems), 'statement')}. --no-confirm skips this."
    )
    settings = CheckerSettings(
        project=project, expose=None, certify_with=["none"], sandbox=request.sandbox
    )
    await confirm(await Checker.open(settings), imported)
