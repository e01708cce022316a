"""`erdos stop`."""

from typing import Annotated

import typer

from harness.cli import options
from harness.errors import BadInput
from harness.inputs.quantities import parse_duration


def stop(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME|ATTEMPT",
            help="Stop the campaign of this name, or only the attempt that has this id, such as first/3.",
        ),
    ],
    end: Annotated[
        bool,
        typer.Option(
            "--end",
            help="End one attempt for good, so that it cannot be resumed. It counts as unsolved, unless its files hold "
            "a proof.",
        ),
    ] = False,
    check: Annotated[
        bool,
        typer.Option(
            help="With --end, check the attempt's files, and get its lemmas and its summary. That takes Lean and time."
        ),
    ] = True,
    grace: Annotated[
        str,
        typer.Option(
            metavar="TIME",
            help="Give model calls in flight this long to finish. One that is cut off counts at the most that it could "
            "have cost.",
        ),
    ] = "10s",
    results: options.Results = "results",
) -> None:
    """Stop every runner of a campaign, or one attempt. Either can be resumed.

    Example: erdos stop first --grace 10m
    """
    from harness.ledger import Ledger
    from harness.report.live.status import how_to_resume
    from harness.services.campaigns import stopping

    seconds = options.parsed("--grace", grace, parse_duration) or 0
    if end and "/" not in name:
        raise BadInput(f"--end gives up one attempt. Name it, as in: erdos stop {name}/1 --end")
    with Ledger(results) as ledger:
        if "/" not in name:
            parts = stopping.unfinished_parts(ledger, name)
            if not parts:
                options.print_note(f"{name} has finished already.")
            for part in parts:
                stopping.stop_campaign(ledger, part, seconds)
                options.print_note(f"{part} is stopped. {how_to_resume(ledger, part)}")
            return
        attempt = ledger.attempt(name)
        if attempt.outcome:
            options.print_note(f"{name} has finished already.")
        elif end:
            if check:
                options.print_note(f"Ending {name}, and checking any files that it has.")
            outcome = stopping.end_attempt(ledger, attempt, seconds, checks=check)
            options.print_note(f"{name} has ended as {outcome}. To read it: erdos show {name}")
        else:
            stopping.stop_attempt(ledger, attempt, seconds)
            options.print_note(f"{name} is stopped. {how_to_resume(ledger, attempt.campaign)}")
