"""Telling the user, on standard error, how far a long step of set-up has come."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from itertools import count
from typing import TypeVar

from harness.cores import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_AT_ONCE_FOR_A_CORE = 16
_SECONDS_BETWEEN_LINES = 15
_SECONDS_BETWEEN_REDRAWS = 0.2


def announce(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Progress:
    """One line that a terminal redraws. A log gets a new line now and then."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._is_terminal = sys.stderr.isatty()
        self._shown_at = time.monotonic()

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def update(self, state: str) -> None:
        interval = _SECONDS_BETWEEN_REDRAWS if self._is_terminal else _SECONDS_BETWEEN_LINES
        if time.monotonic() - self._shown_at < interval:
            return
        self._shown_at = time.monotonic()
        if self._is_terminal:
            print(f"\r\x1b[K{self._doing}: {state}", end="", file=sys.stderr, flush=True)
        else:
            announce(f"{self._doing}: {state}")


async def gather_showing(
    doing: str, work: Callable[[Item], Awaitable[Result]], items: Sequence[Item]
) -> list[Result]:
    """Do `work` on many items at once, and show how many are done. The results are in the items' order."""
    done = count(1)
    # If all began at once, each would queue for its first step before any reached its second.
    turns = asyncio.Semaphore(_AT_ONCE_FOR_A_CORE * cores())

    async def counted(item: Item) -> Result:
        async with turns:
            result = await work(item)
        progress.update(f"{next(done):,} of {len(items):,}")
        return result

    with Progress(doing) as progress:
        return await asyncio.gather(*map(counted, items))
