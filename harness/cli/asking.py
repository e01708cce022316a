"""Asking before money is spent, a set is changed, or a stranger's project is fetched."""

import signal
import sys
from collections.abc import Callable
from decimal import Decimal

from harness.cli.options import printable
from harness.errors import BadInput, UnusableProblems
from harness.inputs.quantities import show_usd


def ask_to_spend(worst_case: Decimal, has_agreed: bool, purpose: str = "") -> None:
    """Raise `BadInput` unless the user agrees, or nothing can be spent."""
    question = f"Spend up to {show_usd(worst_case)} {purpose}".rstrip()
    if not has_agreed and worst_case and not _agrees(f"{question}?"):
        raise BadInput(
            "Not started, and nothing was spent. Pass --yes to start without being asked."
        )


def consent_to_fetch(has_agreed: bool, *, takes_a_project: bool = True) -> Callable[[str], None]:
    """Return a function that shows an address, and raises `BadInput` unless the user agrees to fetch it."""

    def ask(address: str) -> None:
        print(printable(f"This needs the project {address}"), file=sys.stderr)
        if not has_agreed and not (
            sys.stdin.isatty() and _agrees("Fetch it, and build it in a sandbox?")
        ):
            otherwise = ", or name your own copy with --project" if takes_a_project else ""
            raise BadInput(f"Nothing was fetched. Pass --yes to agree{otherwise}.")

    return ask


def ask_to_leave_out(unusable: UnusableProblems, has_agreed: bool) -> None:
    """Raise `BadInput` unless the user agrees. Only a person at a terminal is asked."""
    offer = f"the rest without these {len(unusable.ids)}, as a new version of the set"
    if not has_agreed and not (
        sys.stdin.isatty() and _agrees(printable(f"{unusable}\nRun {offer}?"))
    ):
        raise BadInput(f"{unusable}\nPass --leave-out-broken to run {offer}.")
    print(
        printable(f"Left out, since they cannot be run: {', '.join(unusable.ids)}."),
        file=sys.stderr,
    )


def _agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    # asyncio's would wait for the line.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    finally:
        signal.signal(signal.SIGINT, previous)
