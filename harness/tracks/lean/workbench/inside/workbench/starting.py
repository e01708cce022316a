"""Starting the real Lean: with the checker's options, from a snapshot where one fits, and in its turn."""

import os
import socket
from contextlib import suppress

from .snapshots import warm_command


def command_for(arguments: list[str]) -> list[str]:
    cold = [os.environ["ERDOS_LEAN"], *os.environ["ERDOS_LEAN_FLAGS"].split(), *arguments]
    return warm_command(arguments, cold) or cold


def wait_for_a_turn() -> socket.socket:
    """Return once the runner has a slot for this Lean, which keeps it as long as the socket is open."""
    turn = socket.socket(socket.AF_UNIX)
    with suppress(OSError, KeyError):
        # Lean that is started by Lean shares its turn, and so has no address.
        turn.connect(os.environ["ERDOS_TURNS"])
        turn.sendall(f"{os.environ.get('ERDOS_CALL', -1)}\n".encode())
        turn.recv(1)
    return turn


def environment_in_a_turn() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name not in ("ERDOS_TURNS", "ERDOS_REPORT")
    }
