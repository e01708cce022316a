"""Asking before money is spent."""

import signal
import sys
from decimal import Decimal

from harness.errors import BadInput
from harness.units import show_usd


def ask_to_spend(worst_case: Decimal, has_agreed: bool) -> None:
    """Raise `BadInput` unless the user agrees, or nothing can be spent."""
    if has_agreed or not worst_case:
        return
    print(f"Spend up to {show_usd(worst_case)}? [y/N] ", end="", file=sys.stderr, flush=True)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's would wait for the line.
    try:
        answer = sys.stdin.readline()
    finally:
        signal.signal(signal.SIGINT, previous)
    if answer.strip().lower() not in ("y", "yes"):
        raise BadInput("Not started, and nothing was spent. Pass --yes to start without being asked.")
