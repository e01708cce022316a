"""`erdos sheets`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.files import write_new
from harness.inputs.quantities import show_count

app = typer.Typer(
    help="Have people grade written work on blind sheets.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def export(
    name: options.Name,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Write the sheet to this new .csv file.")
    ],
    grader: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Leave out the responses that this person has already graded."
        ),
    ] = None,
    adjudicate: Annotated[
        bool,
        typer.Option(
            "--adjudicate",
            help="Write the responses on which two graders disagree instead, for a third to settle.",
        ),
    ] = False,
    results: options.Results = "results",
) -> None:
    """Write the responses that still need a grader. The sheet names no model, and holds private solutions.

    Example: erdos sheets export first --out sheet.csv
    """
    from harness.ledger import Ledger
    from harness.services.grading.sheets import Grading

    with Ledger(results) as ledger:
        grading = Grading(ledger, name)
        text, count = grading.queue() if adjudicate else grading.sheet(grader)
    if count:
        write_new(out, text)
        print(
            f"Wrote {show_count(count, 'response')} to {out}. Fill in these columns:\n\n{grading.rubric.guide()}"
        )
    else:
        print(
            f"Nothing is waiting for {'adjudication' if adjudicate else 'a grader'}, so no sheet was written."
        )


@app.command("import")
def import_sheet(
    name: options.Name,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Read the grades from this sheet of `erdos sheets export`, once it is filled in.",
        ),
    ],
    grader: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="Name the person who filled in the sheet. The name goes on the record.",
        ),
    ],
    adjudicate: Annotated[
        bool,
        typer.Option(
            "--adjudicate",
            help="Record these grades as settling the disagreements between two graders.",
        ),
    ] = False,
    results: options.Results = "results",
) -> None:
    """Put a sheet's grades on the record: all of them, or none if a row is wrong.

    Example: erdos sheets import first sheet.csv --grader first-grader
    """
    from harness.ledger import Ledger
    from harness.services.grading.sheets import Grading

    with Ledger(results) as ledger:
        graded, blank = Grading(ledger, name).record(file, grader, adjudicates=adjudicate)
    left = f" The sheet has {show_count(blank, 'blank row')}." if blank else ""
    print(f"Recorded {show_count(graded, 'grade')}.{left} See: erdos report {name}")


@app.command()
def responses(
    problems: Annotated[
        str,
        typer.Argument(
            metavar="PROBLEMS",
            help="Name the problem set that the responses answer. It cannot be a Lean set.",
        ),
    ],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Read the responses from this JSON Lines or CSV file. Its columns are problem_id, model and response.",
        ),
    ],
    name: Annotated[
        str,
        typer.Option(
            help="Keep the responses as a campaign of this name, which the ledger must not have yet."
        ),
    ],
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Bring in responses that were made elsewhere, for a judge and for sheets. Their campaign is never a score.

    Example: erdos sheets responses proofs theirs.jsonl --name theirs
    """
    from harness.cli.running import TerminalOperator
    from harness.services.campaigns.launching import launch_plan
    from harness.services.campaigns.requests import RunnerOptions
    from harness.services.grading.importing_responses import plan_import

    plan = plan_import(name, problems, file)
    most = plan.budget.attempts
    if most > 1:
        options.print_note(
            f"A model has {most} responses to one problem, so every model gets {most} attempts at every problem. "
            "An attempt with no response counts as unsolved."
        )
    result = launch_plan(plan, results, RunnerOptions(), TerminalOperator(as_json=as_json))
    raise typer.Exit(result.exit_status)
