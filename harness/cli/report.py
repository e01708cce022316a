"""`erdos report`."""

from harness.cli import options


def report(name: options.Name, results: options.Results = "results", as_json: options.Json = False) -> None:
    """Print a campaign's results: solved over planned, outcomes, and cost with failures included.

    Example: erdos report demo
    """
    from harness.cli.terminal import draw
    from harness.ledger import Ledger
    from harness.report.document import report_blocks
    from harness.report.summary import summarize

    with Ledger(results) as ledger:
        summary = summarize(ledger, name)
    if as_json:
        options.print_json(summary)
    else:
        draw(report_blocks(summary, 100))
