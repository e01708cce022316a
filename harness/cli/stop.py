"""`erdos stop`."""

import sys
import time
from typing import Annotated

import typer

from harness.cli import options
from harness.errors import SetupFault
from harness.units import parse_duration

_PATIENCE_SECONDS = 70  # Longer than a lease, so that even a frozen runner has lost its attempts.


def stop(
    name: options.Name,
    grace: Annotated[
        str, typer.Option(metavar="TIME", help="How long calls in flight may take. One cut off stays unconfirmed.")
    ] = "10s",
    results: options.Results = "results",
) -> None:
    """Stop every runner of a campaign. It can be resumed.

    Example: erdos stop first --grace 10m
    """
    from harness.campaign.launch import is_sealed_whole
    from harness.ledger import Halt, Ledger

    seconds = options.parsed("--grace", grace, parse_duration) or 0
    with Ledger(results) as ledger:
        if is_sealed_whole(ledger, name):
            print(f"{name} has finished already.", file=sys.stderr)
            return
        ledger.halt(name, Halt("It was stopped with `erdos stop`.", grace=seconds))
        deadline = time.monotonic() + seconds + _PATIENCE_SECONDS
        while ledger.evict_dead_runners(name):
            if time.monotonic() > deadline:
                raise SetupFault(f"A runner of {name} has not stopped yet. It will make no new call.")
            time.sleep(0.2)
    print(f"{name} is stopped. Go on with: erdos resume {name}", file=sys.stderr)
