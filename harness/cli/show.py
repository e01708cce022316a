"""`erdos show`."""

from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from harness.cli import options
from harness.cli.options import printable
from harness.errors import BadInput


def show(
    attempt: Annotated[str, typer.Argument(metavar="ATTEMPT", help="An attempt's id, such as demo/1.")],
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write its problem, proof and receipt into a new folder.")
    ] = None,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Print an attempt's transcript and its proof.

    Example: erdos show demo/1 --save proof
    """
    from harness.ledger import Ledger
    from harness.report.status import attempt_status, rows_of
    from harness.report.transcript import last_files, passages, save_proof

    with Ledger(results) as ledger:
        record = ledger.attempt(attempt)
        standing = attempt_status(record, *rows_of(ledger, record.campaign, [record]))
        submitted = last_files(ledger, attempt)
        if save:
            if save.exists() and (not save.is_dir() or any(save.iterdir())):
                raise BadInput(f"{save} exists already. Name a new folder.")
            save_proof(ledger, record, save)
        read = passages(ledger, ledger.events(attempt))
        if as_json:
            files = submitted[1] if submitted else None
            options.print_json({**standing, "transcript": [vars(passage) for passage in read], "files": files})
            return
        print(printable(f"{attempt}: {record.model} on {record.problem}: {standing['state']}"))
        for passage in read:
            thread = f"{passage.thread}: " if passage.thread != "main" else ""
            print(printable(f"\n── {thread}{passage.title}\n{indent(passage.text, '   ')}".rstrip()))
        for name, text in submitted[1].items() if submitted else ():
            print(printable(f"\n── {name} ({submitted and submitted[0].body.verdict})\n{text.rstrip()}"))
