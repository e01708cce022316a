"""`erdos judge`."""

import sys
from typing import Annotated

import typer

from harness.cli import options


def judge(
    name: options.Name,
    model: Annotated[
        str, typer.Option(help="Have this model, named as for `erdos run`, be the judge.")
    ],
    base_url: options.BaseUrl = None,
    price: options.Price = None,
    max_usd: options.UsdForEach = "2",
    max_total_usd: options.UsdForStep = None,
    yes: options.Yes = False,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Have a model label a campaign's responses: idm's stages, unclear replies to nonsense, and triage.

    Its calls are capped and recorded as a campaign of their own. Give the command again to go on, or to retry.

    Example: erdos judge first --model anthropic/claude-sonnet-5-5
    """
    from harness.cli.running import auxiliary_runner, show_report
    from harness.ledger import Ledger
    from harness.services.grading.judging import judge_campaign

    with Ledger(results) as ledger:
        runner = auxiliary_runner(
            ledger,
            results,
            yes=yes,
            max_usd=max_usd,
            max_total_usd=max_total_usd,
            base_url=base_url,
            price=price,
        )
        (judge,) = runner.models(model)
        result = judge_campaign(runner, name, judge)
        if result.asked:
            summary = f"{result.labelled} of {result.asked} responses are labelled."
        else:
            summary = "No response is waiting for this judge."
        print(summary, file=sys.stderr)
        show_report(ledger, name, as_json=as_json)
    raise typer.Exit(result.exit_status)
