"""The folders in which libraries are kept warm, within a bound on disk.

An entry is made whole or not at all. A user of one holds a shared lock on it, so it is never removed while in use.
"""

import fcntl
import os
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput
from harness.files import async_drafting, cache_folder, remove_tree
from harness.units import parse_size

DEFAULT_LIMIT = "20GB"
UNUSED_SECONDS = 7 * 86_400
_LEAST_FREE_BYTES = 4 * 2**30
_FAILED = "failed"

Make = Callable[[Path], Awaitable[bool]]
"""This fills a folder, and returns whether it could."""


@dataclass(frozen=True)
class WarmCache:
    folder: Path
    limit: int
    """In bytes. With 0, nothing is kept warm."""

    @classmethod
    def under(cls, root: Path | None = None) -> "WarmCache":
        try:
            limit = 0 if (text := os.environ.get("ERDOS_WARM_LIMIT") or DEFAULT_LIMIT) == "0" else parse_size(text)
        except ValueError as error:
            raise BadInput(f"ERDOS_WARM_LIMIT: {error}.") from None
        return cls((root or cache_folder()) / "warm", limit)

    @asynccontextmanager
    async def entry(self, key: str, make: Make, *, after: int) -> AsyncIterator[Path | None]:
        """Hold the entry, or give None if there is none. It is made once it has been asked for `after` times."""
        path = self.folder / key
        with suppress(OSError):  # A full or read-only cache only means that the check is cold.
            if (path / _FAILED).exists():
                self.trim()
            if self.limit and not path.is_dir() and self._count_request(path) >= after:
                await self._make(path, make)
        with _locked(path, fcntl.LOCK_SH) as is_held:
            if is_usable := bool(self.limit) and is_held and not (path / _FAILED).exists():
                with suppress(OSError):
                    os.utime(path)
            yield path if is_usable else None

    def _count_request(self, path: Path) -> int:
        self.folder.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".asked").open("ab") as file:
            file.write(b".")
            return file.tell()

    async def _make(self, path: Path, make: Make) -> None:
        if not self.trim(room=1) or shutil.disk_usage(self.folder).free < _LEAST_FREE_BYTES:
            return
        async with async_drafting(path) as draft:
            if draft and not (await make(draft) and _size(draft) <= self.limit):
                remove_tree(draft)
                draft.mkdir()
                (draft / _FAILED).touch()  # It is tried again when this has gone unused for long enough.
        self.trim()

    def trim(self, room: int = 0) -> bool:
        """Remove what has long gone unused, and then the oldest entries. Return whether `room` bytes are free."""
        found = []
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                found.append((path.stat().st_mtime, _size(path), path))
        total = sum(size for _, size, _ in found) + room
        for used, size, path in sorted(found):
            is_stale, is_an_entry = time.time() - used > UNUSED_SECONDS, not path.suffix
            if (is_stale or (is_an_entry and total > self.limit)) and _remove(path):
                total -= size
        return total <= self.limit


def discard(entry: Path) -> None:
    """Give up an entry that has proved to be damaged. The next trim removes it, and it is then made again."""
    with suppress(OSError):
        (entry / _FAILED).touch()
        os.utime(entry, (0, 0))


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in path.iterdir()) if path.is_dir() else 0


def _remove(path: Path) -> bool:
    with _locked(path, fcntl.LOCK_EX) as is_held:
        if is_held and path.is_dir():
            remove_tree(path.rename(path.with_suffix(f".{os.urandom(4).hex()}")))  # No one must find it half gone.
            path.with_suffix(".asked").unlink(missing_ok=True)
        elif is_held:
            path.unlink()
        return is_held


@contextmanager
def _locked(path: Path, mode: int) -> Iterator[bool]:
    """Give whether the lock could be had at once, on what is at `path` now."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        yield False
        return
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
            is_held = os.path.samestat(os.fstat(descriptor), path.stat())
        except OSError:
            is_held = False
        yield is_held
    finally:
        os.close(descriptor)
