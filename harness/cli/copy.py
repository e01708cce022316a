"""`erdos copy`."""

from typing import Annotated

import typer

from harness.cli import options
from harness.inputs.quantities import show_count


def copy(
    to: Annotated[
        str,
        typer.Option(
            metavar="DIR|URL",
            help="Copy the ledger to this new folder, or to the empty PostgreSQL database at this address.",
        ),
    ],
    results: options.Results = "results",
) -> None:
    """Copy a whole ledger between SQLite and PostgreSQL, with its seals intact.

    Example: erdos copy --to backup
    """
    from harness.ledger import Ledger
    from harness.ledger.copying import copy_ledger

    with Ledger(results) as source, Ledger(to, create=True) as target:
        copy_ledger(source, target)
        print(
            f"Copied {show_count(len(target.campaigns()), 'campaign')} to {target.database.label}."
        )
