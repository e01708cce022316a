"""`erdos problems import`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options
from harness.cli.options import printable
from harness.errors import BadInput

if TYPE_CHECKING:
    from harness.problems.importers import Imported

_KINDS = "formal-conjectures, epoch, comparator or erdos-database"


def import_problems(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=_KINDS)],
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="A checkout, folders or files.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder; for erdos-database, a set to add to.")],
    only: Annotated[
        str | None,
        typer.Option(metavar="SELECTION", help="Keep just these: frontiermath-erdos, or a file with `only`."),
    ] = None,
    folder: Annotated[str, typer.Option(help="For formal-conjectures: the folder to read.")] = "ErdosProblems",
    confirm: Annotated[bool, typer.Option(help="For a built checkout: have Lean compare with the originals.")] = True,
    sandbox: options.SandboxName = "bubblewrap",
    as_json: options.Json = False,
) -> None:
    """Make a set from other people's files.

    Example: erdos problems import formal-conjectures ../formal-conjectures --out fc
    """
    from harness.problems.importers import EXCLUDED, require_new
    from harness.problems.sets import read_selection

    if kind == "erdos-database":
        from harness.problems.importers.erdos_database import annotate

        count = annotate(_one(kind, sources), out)
        print(f'{{"annotated": {count}}}' if as_json else f"Added the database's facts to {count} problems in {out}.")
        return
    require_new(out)
    imported = _read(kind, sources, folder)
    if only:
        imported.keep_only(*read_selection(only))
    if kind == "formal-conjectures" and confirm and (sources[0] / ".lake/build").is_dir():
        _confirm(imported, sources[0], sandbox)
    imported.write(out)
    unconfirmed = sum(problem.labels.get("confirmed") == "no" for problem in imported.problems)
    if as_json:
        options.print_json(
            {"imported": len(imported.problems), "unconfirmed": unconfirmed, "excluded": imported.excluded}
        )
        return
    lines = [f"Imported {len(imported.problems):,} problems into {out}."]
    lines += [f"{len(imported.excluded):,} are left out; {out / EXCLUDED} says why."] * bool(imported.excluded)
    lines += [f"{unconfirmed:,} are unconfirmed. Import from a built checkout to have Lean confirm them."] * bool(
        unconfirmed
    )
    print(printable("\n".join(lines)))


def _one(kind: str, sources: list[Path]) -> Path:
    if len(sources) > 1:
        raise BadInput(f"{kind} takes one source.")
    return sources[0]


def _read(kind: str, sources: list[Path], folder: str) -> "Imported":
    if kind == "formal-conjectures":
        from harness.problems.importers.formal_conjectures import import_formal_conjectures

        return import_formal_conjectures(_one(kind, sources), folder)
    if kind == "epoch":
        from harness.problems.importers.epoch import import_epoch

        return import_epoch(sources)
    if kind == "comparator":
        from harness.tracks.lean.importing import import_comparator

        return import_comparator(sources)
    raise BadInput(f"Cannot import {kind!r}. The kinds are {_KINDS}.")


def _confirm(imported: "Imported", checkout: Path, sandbox: str) -> None:
    import asyncio

    from harness.checker.jobs import CheckOptions, open_checker
    from harness.tracks.lean.importing import confirm

    async def main() -> None:
        await confirm(await open_checker(CheckOptions(checkout, sandbox)), imported)

    print(f"Having Lean confirm {len(imported.problems):,} statements. --no-confirm skips this.", file=sys.stderr)
    asyncio.run(main())
