"""`erdos claims`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options


def claims(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV or JSON Lines: problem, model, outcome, cost, hours.")
    ],
    name: Annotated[str, typer.Option(help="A new name to keep them under.")],
    source: Annotated[str, typer.Option(help="Who reported them, and where.")] = "",
    results: options.Results = "results",
) -> None:
    """Import other people's attempts. They are labelled reported, not verified.

    Example: erdos claims announcement.csv --name announcement
    """
    from harness.ledger import Ledger
    from harness.services.claims import import_claims

    with Ledger(results, create=True) as ledger:
        count = import_claims(ledger, name, file, source)
    print(f"Recorded {count:,} attempts as reported, not verified. See: erdos report {name}")
