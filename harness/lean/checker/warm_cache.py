"""The folders in which libraries are kept warm, within a bound on disk.

An entry is made whole or not at all. A user of one holds a shared lock on it, so it is never removed while in use.
"""

import os
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.cache import async_cached_folder, is_intact, remove_entry
from harness.errors import BadInput
from harness.files import cache_folder
from harness.inputs.quantities import parse_size
from harness.locks import try_lock

DEFAULT_LIMIT = "20GB"
UNUSED_SECONDS = 7 * 86_400
_LEAST_FREE_BYTES = 4 * 2**30
_ASKED_EARLY = b"."
_ASKED_WHEN_DUE = b"!"

Make = Callable[[Path], Awaitable[bool]]
"""This fills a folder, and returns whether it could."""


class _NotMade(Exception):
    pass


@dataclass(frozen=True)
class WarmCache:
    folder: Path
    limit: int
    """In bytes. With 0, nothing is kept warm."""

    @classmethod
    def under(cls, root: Path | None = None) -> "WarmCache":
        try:
            text = os.environ.get("ERDOS_WARM_LIMIT") or DEFAULT_LIMIT
            limit = 0 if text == "0" else parse_size(text)
        except ValueError as error:
            raise BadInput(f"ERDOS_WARM_LIMIT: {error}.") from None
        return cls((root or cache_folder()) / "warm", limit)

    @asynccontextmanager
    async def entry(self, key: str, make: Make, *, after: int) -> AsyncIterator[Path | None]:
        """Hold the entry, or give None if there is none.

        It is made once it has been asked for `after` times. With 0, it is not made, and the request does not count.
        """
        path = self.folder / key
        with suppress(OSError):  # A full or read-only cache only means that the check is cold.
            if self.limit and after and not is_intact(path) and self._is_due(path, after):
                await self._make(path, make)
        with _locked(path, shared=True) as is_locked:
            yield path if self.limit and is_locked and is_intact(path) else None

    def _is_due(self, path: Path, after: int) -> bool:
        """Count a request. If making the entry fails, it is tried again at the next, and then ever more seldom."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".asked").open("a+b") as file:
            if file.tell() + 1 < after:
                file.write(_ASKED_EARLY)
                return False
            file.write(_ASKED_WHEN_DUE)
            file.seek(0)
            since_the_first_try = file.read().count(_ASKED_WHEN_DUE)
        is_being_made = path.with_suffix(".draft").exists()
        return is_being_made or since_the_first_try.bit_count() == 1

    async def _make(self, path: Path, make: Make) -> None:
        if not self.trim(room=1) or shutil.disk_usage(self.folder).free < _LEAST_FREE_BYTES:
            return
        with suppress(_NotMade):
            async with async_cached_folder(path, trims=False) as draft:
                if draft and not (await make(draft) and _size(draft) <= self.limit):
                    raise _NotMade
            path.with_suffix(".asked").unlink(missing_ok=True)
        self.trim()

    def trim(self, room: int = 0) -> bool:
        """Remove what has long gone unused, and then the oldest entries. Return whether `room` bytes are free."""
        found = []
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                found.append((path.stat().st_mtime, _size(path), path))
        total = sum(size for _, size, _ in found) + room
        for used, size, path in sorted(found):
            is_stale = time.time() - used > UNUSED_SECONDS
            is_an_entry = not path.suffix
            if (is_stale or (is_an_entry and total > self.limit)) and _remove(path):
                total -= size
        return total <= self.limit


def discard(entry: Path) -> None:
    """Give up an entry that has proved useless. The next request makes it again, and its holders go on cold."""
    with suppress(OSError):
        (entry / "discarded").touch()


def _size(path: Path) -> int:
    if path.is_dir():
        return sum(file.stat().st_size for file in path.iterdir())
    return 0


def _remove(path: Path) -> bool:
    with _locked(path, shared=False) as is_locked:
        if is_locked and path.is_dir():
            remove_entry(path)
            path.with_suffix(".asked").unlink(missing_ok=True)
        elif is_locked:
            path.unlink()
        return is_locked


@contextmanager
def _locked(path: Path, *, shared: bool) -> Iterator[bool]:
    """Give whether the lock could be had at once, on what is at `path` now."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        yield False
        return
    try:
        try:
            is_locked = try_lock(descriptor, shared=shared)
            is_locked = is_locked and os.path.samestat(os.fstat(descriptor), path.stat())
        except OSError:
            is_locked = False
        yield is_locked
    finally:
        os.close(descriptor)
