"""`erdos judge`."""

import sys
from typing import Annotated

import typer

from harness.cli import options


def judge(
    name: options.Name,
    model: Annotated[str, typer.Option(help="The judge, named as for `erdos run`.")],
    base_url: options.BaseUrl = None,
    price: options.Price = None,
    max_usd: options.ErrandUsd = "2",
    max_total_usd: options.MaxTotalUsd = None,
    yes: options.Yes = False,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Have a model label a campaign's responses: the three stages for idm, and triage for written work.

    Its calls are capped and recorded as a campaign of their own. Give the command again to go on, or to retry.

    Example: erdos judge first --model anthropic/claude-sonnet-5-5
    """
    from harness.campaign.judging import record_labels, to_judge
    from harness.cli.errands import Errands
    from harness.cli.running import Manner, show_report
    from harness.ledger import Ledger
    from harness.models.spec import resolve_model

    spec, manner, status = resolve_model(model, base_url, price), Manner(results, as_json=as_json, yes=yes), 0
    with Ledger(results) as ledger:
        errands, title = Errands(ledger, manner, max_usd, max_total_usd), f"{name}-judge"
        if (work := errands.unfinished(title, [spec]) or to_judge(ledger, name, spec.name)).problems:
            errand, status = errands.run(title, work, [spec])
            count = record_labels(ledger, name, errand, spec)
            print(f"{count} of {len(work.problems)} responses are labelled.", file=sys.stderr)
        else:
            print("No response is waiting for this judge.", file=sys.stderr)
        show_report(ledger, name, manner)
    raise typer.Exit(status)
