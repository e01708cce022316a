"""`erdos problems import`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli import options
from harness.cli.options import printable
from harness.errors import BadInput

if TYPE_CHECKING:
    from harness.problems.importers import Imported

_KINDS = "formal-conjectures, epoch, comparator, erdos-database, asymob, scinovelty, proofs, known, research or idm"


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
    splits: Annotated[
        str | None, typer.Option(metavar="NAME=SHARE,...", help="For the last four kinds, such as hidden=0.2 or none.")
    ] = None,
    sandbox: options.SandboxName = "bubblewrap",
    as_json: options.Json = False,
) -> None:
    """Make a set from other people's files.

    Example: erdos problems import formal-conjectures ../formal-conjectures --out fc
    """
    from harness.problems.importers import require_new
    from harness.problems.sets import parse_shares, read_selection

    if kind == "erdos-database":
        from harness.problems.importers.erdos_database import annotate

        count = annotate(_one(kind, sources), out)
        print(f'{{"annotated": {count}}}' if as_json else f"Added the database's facts to {count} problems in {out}.")
        return
    require_new(out)
    imported = _read(kind, sources, folder, options.parsed("--splits", splits, parse_shares))
    if only:
        imported.keep_only(*read_selection(only))
    if kind == "formal-conjectures" and confirm and (sources[0] / ".lake/build").is_dir():
        _confirm(imported, sources[0], sandbox)
    unconfirmed = sum(problem.labels.get("confirmed") == "no" for problem in imported.problems)
    advice = f"{unconfirmed:,} are unconfirmed. Import from a built checkout to have Lean confirm them."
    facts = {"imported": len(imported.problems), "unconfirmed": unconfirmed}
    write_set(imported, out, as_json, facts, [advice] * bool(unconfirmed))


def write_set(
    made: "Imported", out: Path, as_json: bool, facts: dict[str, Any] | None = None, lines: Sequence[str] = ()
) -> None:
    """Write it and say so, with `facts` in the JSON or `lines` in the text."""
    from harness.problems.importers import EXCLUDED

    made.write(out)
    splits = Counter(problem.split for problem in made.problems)
    if as_json:
        about = {"problems": len(made.problems), "version": made.version, "splits": splits, "excluded": made.excluded}
        options.print_json(about | (facts or {}))
        return
    hidden = f" ({splits['hidden']:,} of them hidden)" * bool(splits["hidden"])
    said = [f"Wrote {len(made.problems):,} problems{hidden} to {out}, as version {made.version[:12]}."]
    said += [f"{len(made.excluded):,} are left out; {out / EXCLUDED} says why."] * bool(made.excluded)
    print(printable("\n".join([*said, *lines])))


def _one(kind: str, sources: list[Path]) -> Path:
    if len(sources) > 1:
        raise BadInput(f"{kind} takes one source.")
    return sources[0]


def _read(kind: str, sources: list[Path], folder: str, shares: dict[str, float] | None) -> "Imported":
    from harness.tracks.asymob.data import import_asymob
    from harness.tracks.idm.data import import_idm
    from harness.tracks.proofs.data import TRACKS, import_written
    from harness.tracks.scinovelty.data import import_scinovelty

    if kind in TRACKS or kind == "idm":
        return import_idm(sources, shares) if kind == "idm" else import_written(kind, sources, shares)
    if shares is not None:
        raise BadInput(f"--splits is not for {kind}.")
    if kind in ("asymob", "scinovelty"):
        return (import_asymob if kind == "asymob" else import_scinovelty)(_one(kind, sources))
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
