"""`erdos export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.errors import BadInput
from harness.files import replace_file, replacing

_FORMS = ("bundle", "inspect", "responses", "pipeline-results", "training")


def export(
    name: options.Name,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A .zip for a bundle, a folder for inspect, else a file.")],
    form: Annotated[str, typer.Option("--format", metavar="|".join(_FORMS))] = "bundle",
    transcripts: Annotated[bool, typer.Option(help="Put the transcripts in the bundle.")] = True,
    results: options.Results = "results",
) -> None:
    """Write a bundle that a stranger can audit, the transcripts as Inspect logs, or the responses as a table.

    Hidden problems stay out. So do stored answers, but for pipeline-results, which has a column for them.

    Example: erdos export demo --out demo.zip
    """
    from harness.campaign.exports import export_table
    from harness.ledger import Ledger
    from harness.ledger.registration import Registration
    from harness.report.audit.bundle import secrecy_warning, write_bundle
    from harness.report.inspect_logs import write_inspect_logs

    if form not in _FORMS or (form == "bundle" and out.suffix.lower() != ".zip"):
        raise BadInput(f"Give --out FILE.zip for a bundle, or --format with one of {', '.join(_FORMS[1:])}.")
    written = [out]
    with Ledger(results) as ledger:
        if form == "inspect":
            written = write_inspect_logs(ledger, name, out)
        elif form == "bundle":
            with replacing(out) as draft:
                write_bundle(ledger, name, draft, transcripts=transcripts)
            if warning := secrecy_warning(ledger, name):
                print(warning, file=sys.stderr)
        else:
            replace_file(out, export_table(ledger, name, form).encode(errors="replace"))
        seal = form == "bundle" and Registration.read(ledger, name).seal
    print(f"Wrote {', '.join(map(str, written))}." + f" Publish its seal: {seal}" * bool(seal), file=sys.stderr)
