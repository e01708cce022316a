"""`erdos report`."""

import gc
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.errors import BadInput
from harness.files import replace_file

_FORMATS = {".json": "json", ".csv": "csv", ".md": "markdown", ".html": "html"}
_MOST_ROWS = {"terminal": 100, "markdown": 1000}


def report(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="One campaign or several. A bundle will do.")],
    form: Annotated[
        str | None,
        typer.Option("--format", metavar="terminal|json|csv|markdown|html", help="By default, as --out ends."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it here.")] = None,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Print results: solved over planned, outcomes, and cost with failures included.

    Example: erdos report demo --out demo.html
    """
    from harness.cli.terminal import draw
    from harness.report import formats
    from harness.report.combined import combine, combined_blocks
    from harness.report.document import report_blocks
    from harness.report.rows import Campaign, is_a_bundle, open_ledger_for
    from harness.report.summary import summary_of

    form = "json" if as_json else form or (_FORMATS.get(out.suffix.lower()) if out else "terminal")
    if form not in _FORMATS.values() and (form != "terminal" or out):
        raise BadInput(f"Give --format {', '.join(_FORMATS.values())}, or an --out that ends in {', '.join(_FORMATS)}.")
    gc.disable()  # A large campaign makes a million objects to look through, and no cycles.
    if any(map(is_a_bundle, names)):
        from harness.report.audit.whole import campaign_in
    with open_ledger_for(names, results) as ledger:
        campaigns = [
            Campaign.read(ledger, name) if ledger and not is_a_bundle(name) else campaign_in(name)
            for name in dict.fromkeys(names)
        ]
        several = len(campaigns) > 1
        summary = combine(campaigns) if several else {} if form == "csv" else summary_of(campaigns[0])
        blocks = (combined_blocks if several else report_blocks)(summary, _MOST_ROWS.get(form or "", 0))
        if form == "terminal":
            return draw(blocks)
        if form == "html":
            from harness.report.html import combined_page, report_page

            text = combined_page(summary) if several else report_page(campaigns[0], summary)
        elif form == "csv":
            text = "\ufeff" * bool(out) + formats.attempts_csv(campaigns)  # Without the mark, Excel misreads UTF-8.
        else:
            text = json.dumps(summary, indent=2) + "\n" if form == "json" else formats.markdown(blocks)
    if out:
        replace_file(out, text.encode(errors="replace"))
        print(f"Wrote {out}.", file=sys.stderr)
    else:
        sys.stdout.write(options.printable(text.replace("\r\n", "\n")))
    return None
