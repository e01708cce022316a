"""`erdos problems import`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options
from harness.cli.helping import Section
from harness.cli.options import printable
from harness.errors import BadInput
from harness.inputs.quantities import show_count

if TYPE_CHECKING:
    from harness.records.imported import Imported


def import_problems(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND",
            help="Say what the source is. The kinds in Lean are formal-conjectures, epoch, minif2f, putnam, lean-eval, "
            "comparator, jsonl and theorems. Those in prose are asymob, scinovelty, proofs, known, research and "
            "idm. The kind erdos-database adds tags, prizes and statuses to an existing set.",
        ),
    ],
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="Read the problems from this checkout, or from these folders or files. A repository's address may "
            "stand for one, as URL@COMMIT or URL@COMMIT:FOLDER.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR",
            help="Write the set into this new folder. For erdos-database, name the existing set to update.",
            rich_help_panel=Section.OUTPUT,
        ),
    ],
    only: Annotated[
        str | None,
        typer.Option(
            metavar="SELECTION",
            help="Keep only the problems of this selection: frontiermath-erdos, or a .toml file that lists ids under "
            "`only`.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = None,
    allow_missing: Annotated[
        bool,
        typer.Option(
            "--allow-missing",
            help="With --only, go on even if the source lacks some of the selection. The partial set gets a name of "
            "its own.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = False,
    give_answers: Annotated[
        bool,
        typer.Option(
            "--give-answers/--hide-answers",
            help="Where a statement leaves an answer to fill in and the source records it, put it into the statement, "
            "or keep it private (the default).",
            rich_help_panel=Section.IMPORT,
        ),
    ] = False,
    folder: Annotated[
        str,
        typer.Option(
            help="For formal-conjectures, read the statements from this folder of the checkout.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = "ErdosProblems",
    confirm: Annotated[
        bool,
        typer.Option(
            help="If the source is an address or a built checkout, have Lean compare each imported statement with its "
            "original, and leave out any that differs. For asymob, check each answer, and retire the wrong items.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = True,
    splits: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=SHARE,...",
            help="For proofs, known, research and idm, put these shares of the problems into named splits, such as "
            "hidden=0.2, or give none. By default, a fifth are hidden, except for idm.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = None,
    header: options.Header = None,
    sandbox: options.SandboxName = "bubblewrap",
    as_json: options.Json = False,
) -> None:
    """Make a set from other people's files.

    Example: erdos problems import formal-conjectures ../formal-conjectures --out fc
    """
    from harness.interfaces.track_sets import ImportRequest
    from harness.problems.sets import parse_shares
    from harness.problems.writing import require_new
    from harness.services.sets.operations import DATABASE, annotate_set, fetch_sources, import_set

    shares = options.parsed("--splits", splits, parse_shares)
    if header and kind != "jsonl":
        raise BadInput("--header is for the kind jsonl.")
    paths, addresses = fetch_sources(sources)
    request = ImportRequest(
        kind=kind,
        sources=paths,
        folder=folder,
        shares=shares,
        confirm=confirm,
        sandbox=sandbox,
        gives_answers=give_answers,
        header=header,
        addresses=addresses,
    )
    if kind == DATABASE:
        count = annotate_set(request, out)
        print(
            f'{{"annotated": {count}}}'
            if as_json
            else f"Added the database's facts to {show_count(count, 'problem')} in {out}."
        )
        return
    require_new(out)
    imported = import_set(request, only, allow_missing=allow_missing)
    unconfirmed = sum(problem.labels.get("confirmed") == "no" for problem in imported.problems)
    why = next(
        (f"One is {name}: {reason}" for name, reason in sorted(imported.unconfirmed.items())),
        "Import from an address or a built checkout to have Lean confirm them.",
    )
    advice = f"{unconfirmed:,} are unconfirmed. {why}"
    facts = {"imported": len(imported.problems), "unconfirmed": unconfirmed}
    write_set(imported, out, as_json, facts, [advice] if unconfirmed else [])


def write_set(
    made: "Imported",
    out: Path,
    as_json: bool,
    facts: Mapping[str, object] | None = None,
    lines: Sequence[str] = (),
) -> None:
    """Write it and say so, with `facts` in the JSON or `lines` in the text."""
    from harness.problems import writing
    from harness.problems.choosing import split_warnings
    from harness.records.secrecy import is_hidden

    writing.write_set(made, out)
    for warning in split_warnings(made.problems):
        options.print_note(printable(f"Warning: {warning}"))
    splits = Counter(problem.split for problem in made.problems)
    if as_json:
        about = {
            "problems": len(made.problems),
            "version": made.version,
            "splits": splits,
            "excluded": made.excluded,
        }
        options.print_json({**about, **(facts or {})})
        return
    secret = sum(map(is_hidden, made.problems))
    hidden = f" ({secret:,} of them hidden)" if secret else ""
    said = [
        f"Wrote {show_count(len(made.problems), 'problem')}{hidden} to {out}, as version {made.version[:12]}."
    ]
    if made.project:
        said.append(f"Its project is {made.project}")
    if made.excluded:
        said.append(f"{len(made.excluded):,} are left out; {out / writing.EXCLUDED} says why.")
    print(printable("\n".join([*said, *lines])))
