"""`erdos renew`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.cli.helping import Section
from harness.cli.importing import write_set
from harness.files import write_new
from harness.inputs.quantities import show_count

app = typer.Typer(
    help="Add new problems to a set of written proofs.", no_args_is_help=True, rich_markup_mode=None
)

Base = Annotated[
    str,
    typer.Argument(
        metavar="PROBLEMS",
        help="Renew this set. Give a shipped set's name, a manifest or a set's folder.",
    ),
]
Candidates = Annotated[
    str,
    typer.Argument(
        metavar="CANDIDATES",
        help="Take the candidates from this folder, which `erdos renew draft` wrote.",
    ),
]
Pilot = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="Name the campaign in which `erdos run` tried the candidates."
    ),
]


@app.command()
def draft(
    problems: Base,
    out: options.NewFolder,
    model: Annotated[
        str,
        typer.Option(
            help="Have this model, named as for `erdos run`, draft the problems, with solutions, rubrics and tags.",
            rich_help_panel=Section.MODELS,
        ),
    ],
    count: Annotated[
        int,
        typer.Option(
            min=1,
            max=10_000,
            metavar="N",
            help="Ask for this many drafts. Fewer may be kept.",
            rich_help_panel=Section.DRAFT,
        ),
    ] = 10,
    seed: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="Change this number to get fresh drafts. With the same number, the command reuses the drafts that it "
            "has paid for.",
            rich_help_panel=Section.DRAFT,
        ),
    ] = 0,
    verifier: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL",
            help="Keep a draft only if this model finds it valid. Repeat it to require several.",
            rich_help_panel=Section.MODELS,
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PROBLEMS",
            help="Also drop the drafts that repeat a problem of this other set. Repeat it for several.",
            rich_help_panel=Section.DRAFT,
        ),
    ] = None,
    subtasks: Annotated[
        bool,
        typer.Option(
            "--subtasks",
            help="Rewrite the settled parts of a research set's questions as problems for the track known, in place of "
            "drafting new ones.",
            rich_help_panel=Section.DRAFT,
        ),
    ] = False,
    papers: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="ERDOS_PAPERS",
            help="Drop the drafts that repeat a page in this corpus of papers. It has no effect with --subtasks.",
            rich_help_panel=Section.DRAFT,
        ),
    ] = None,
    base_url: options.BaseUrl = None,
    price: options.Price = None,
    max_usd: options.UsdForEach = "2",
    max_total_usd: options.UsdForStep = None,
    yes: options.Yes = False,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Have a model draft candidates, and keep those that repeat no known problem and no paper.

    The caps hold for the drafting, and again for the verifying.

    Example: erdos renew draft proofs --out candidates --model anthropic/claude-opus-5-5
    """
    from harness.cli.running import auxiliary_runner
    from harness.ledger import Ledger
    from harness.problems.writing import require_new
    from harness.services.sets.authoring import draft_candidates

    require_new(out)
    with Ledger(results, create=True) as ledger:
        runner = auxiliary_runner(
            ledger,
            results,
            yes=yes,
            max_usd=max_usd,
            max_total_usd=max_total_usd,
            base_url=base_url,
            price=price,
        )
        sets = [problems, *(against or ())]
        models = [model, *(verifier or ())]
        candidates = draft_candidates(runner, sets, models, count, seed, papers, subtasks=subtasks)
    write_set(
        candidates,
        out,
        as_json,
        lines=[f"Pilot them with: erdos run {out} --name pilot --model MODEL"],
    )


@app.command()
def sheet(
    candidates: Candidates,
    pilot: Pilot,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Write the sheet to this new .csv file.")
    ],
    results: options.Results = "results",
) -> None:
    """Write the candidates, with how their pilot went, for a person to accept.

    Example: erdos renew sheet candidates --pilot pilot --out accept.csv
    """
    from harness.ledger import Ledger
    from harness.services.sets.authoring import acceptance_sheet

    with Ledger(results) as ledger:
        text, count = acceptance_sheet(ledger, candidates, pilot)
    write_new(out, text)
    print(
        f"Wrote {show_count(count, 'candidate')} to {out}. Write yes or no in its column `accept`."
    )


@app.command()
def freeze(
    problems: Base,
    candidates: Candidates,
    accepted: Annotated[
        Path,
        typer.Argument(
            metavar="SHEET",
            help="Read the decisions from this sheet of `erdos renew sheet`, with its column `accept` filled in.",
        ),
    ],
    pilot: Pilot,
    by: Annotated[
        str, typer.Option(metavar="NAME", help="Name the person who accepted the candidates.")
    ],
    out: options.NewFolder,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Write the set with the accepted candidates, as a new version.

    Example: erdos renew freeze proofs candidates accept.csv --pilot pilot --by editor --out proofs-2
    """
    from harness.ledger import Ledger
    from harness.problems.writing import require_new
    from harness.services.sets.authoring import renewed_set

    require_new(out)
    with Ledger(results) as ledger:
        write_set(renewed_set(ledger, problems, candidates, pilot, accepted, by), out, as_json)


@app.command()
def validate(
    problems: Annotated[
        str, typer.Argument(metavar="PROBLEMS", help="Check the written solutions of this set.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="Write the blank sheet to this new .csv file, or with --sheet write the set's next version into this "
            "new folder.",
        ),
    ],
    filled: Annotated[
        Path | None,
        typer.Option(
            "--sheet",
            metavar="FILE",
            help="Read this filled-in sheet, and retire the problems whose solutions it marks as faulty.",
        ),
    ] = None,
    by: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="Name the person who filled in the sheet. It is required with --sheet.",
        ),
    ] = "",
) -> None:
    """Write a sheet on which a person checks a set's solutions, or with --sheet the set's next version.

    Example: erdos renew validate proofs --out solutions.csv
    """
    from harness.services.sets.authoring import solutions_sheet, validated_set

    if filled:
        write_set(validated_set(problems, filled, by), out, as_json=False)
        return
    text, count = solutions_sheet(problems)
    write_new(out, text)
    print(f"Wrote {show_count(count, 'solution')} to {out}. Write yes or no in its column `valid`.")
