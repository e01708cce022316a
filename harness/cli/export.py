"""`erdos export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.errors import BadInput
from harness.files import replacing


def export(
    name: options.Name,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A .zip file for a bundle; a folder for Inspect's logs.")],
    form: Annotated[str, typer.Option("--format", metavar="bundle|inspect")] = "bundle",
    transcripts: Annotated[bool, typer.Option(help="Put the transcripts in the bundle.")] = True,
    results: options.Results = "results",
) -> None:
    """Write a bundle that a stranger can audit, or the transcripts as Inspect logs. Private answers stay out.

    Example: erdos export demo --out demo.zip
    """
    from harness.ledger import Ledger
    from harness.report.audit import write_bundle
    from harness.report.inspect_logs import write_inspect_logs

    if form != "inspect" and (form != "bundle" or out.suffix.lower() != ".zip"):
        raise BadInput("Give --out FILE.zip for a bundle, or --format inspect with a folder.")
    with Ledger(results) as ledger:
        if form == "inspect":
            written = write_inspect_logs(ledger, name, out)
        else:
            with replacing(out) as draft:
                write_bundle(ledger, name, draft, transcripts=transcripts)
            written = [out]
    print(f"Wrote {', '.join(map(str, written))}.", file=sys.stderr)
