"""`erdos renew`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.cli.importing import write_set
from harness.files import write_new

app = typer.Typer(help="Add new problems to a set of written proofs.", no_args_is_help=True, rich_markup_mode=None)

Base = Annotated[str, typer.Argument(metavar="PROBLEMS", help="The set to renew.")]
Candidates = Annotated[str, typer.Argument(metavar="CANDIDATES", help="The folder that `renew draft` wrote.")]
Pilot = Annotated[str, typer.Option(metavar="NAME", help="A campaign that ran the candidates.")]


@app.command()
def draft(
    problems: Base,
    out: options.NewFolder,
    model: Annotated[str, typer.Option(help="The model that drafts problems, with solutions, rubrics and tags.")],
    count: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="How many to draft.")] = 10,
    seed: Annotated[int, typer.Option(metavar="N", help="Another number asks for other drafts.")] = 0,
    verifier: Annotated[list[str] | None, typer.Option(help="A model that must find each draft valid.")] = None,
    against: Annotated[list[str] | None, typer.Option(metavar="PROBLEMS", help="Another set not to repeat.")] = None,
    papers: options.Papers = None,
    base_url: options.BaseUrl = None,
    price: options.Price = None,
    max_usd: options.ErrandUsd = "2",
    max_total_usd: options.MaxTotalUsd = None,
    yes: options.Yes = False,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Have a model draft candidates, and keep those that repeat no known problem and no paper.

    The caps hold for the drafting, and again for the verifying.

    Example: erdos renew draft proofs --out candidates --model anthropic/claude-opus-5-5
    """
    from harness.cli.errands import Errands
    from harness.cli.running import Manner
    from harness.ledger import Ledger
    from harness.models.spec import resolve_model
    from harness.problems.importers import require_new
    from harness.problems.sets import load_set
    from harness.tracks.errands import errand_set
    from harness.tracks.proofs import renewal

    require_new(out)
    base, *others = map(load_set, (problems, *(against or ())))
    drafter, *verifiers = (resolve_model(each, base_url, price) for each in (model, *(verifier or ())))
    with Ledger(results, create=True) as ledger:
        errands = Errands(ledger, Manner(results, yes=yes), max_usd, max_total_usd)
        drafts = errands.results("draft", errand_set("draft", renewal.to_draft(base, count, seed)), [drafter])
        candidates = renewal.audited(base, drafts, others, papers)
        if verifiers:
            reviews = errands.results("review", errand_set("review", renewal.to_review(candidates)), verifiers)
            renewal.drop_invalid(candidates, reviews, [each.name for each in verifiers])
    write_set(candidates, out, as_json, lines=[f"Pilot them with: erdos run {out} --name pilot --model MODEL"])


@app.command()
def sheet(
    candidates: Candidates,
    pilot: Pilot,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .csv file.")],
    results: options.Results = "results",
) -> None:
    """Write the candidates, with how their pilot went, for a person to accept.

    Example: erdos renew sheet candidates --pilot pilot --out accept.csv
    """
    from harness.ledger import Ledger
    from harness.problems.sets import load_set
    from harness.report.pilot import how_it_went
    from harness.tracks.proofs.renewal import review_sheet

    found = load_set(candidates)
    with Ledger(results) as ledger:
        write_new(out, review_sheet(found, how_it_went(ledger, pilot, found)))
    print(f"Wrote {len(found.problems)} candidates to {out}. Write yes or no in its column `accept`.")


@app.command()
def freeze(
    problems: Base,
    candidates: Candidates,
    accepted: Annotated[Path, typer.Argument(metavar="SHEET", help="The sheet, filled in.")],
    pilot: Pilot,
    by: Annotated[str, typer.Option(metavar="NAME", help="Who accepted them.")],
    out: options.NewFolder,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Write the set with the accepted candidates, as a new version.

    Example: erdos renew freeze proofs candidates accept.csv --pilot pilot --by editor --out proofs-2
    """
    from harness.ledger import Ledger
    from harness.problems.importers import require_new
    from harness.problems.sets import load_set
    from harness.report.pilot import how_it_went
    from harness.tracks.proofs.renewal import frozen

    require_new(out)
    base, found = load_set(problems), load_set(candidates)
    with Ledger(results) as ledger:
        write_set(frozen(base, found, how_it_went(ledger, pilot, found), accepted, by), out, as_json)
