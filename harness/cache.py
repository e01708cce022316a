"""Entries of the cache folder. Each is written durably with a checksum, made again if damaged, and removed if unused.

An entry is a folder or a small JSON file. Hidden files in a folder are its bookkeeping, and no part of its content.
"""

import json
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

from harness.errors import CacheDamaged
from harness.files import (
    ScratchWatch,
    async_locked,
    digest,
    draft_of,
    locked,
    remove_tree,
    replace_file,
)
from harness.hashing import hash_folder
from harness.scans import Scans

UNUSED_SECONDS = 30 * 86_400
_CHECKSUM = ".checksum"
_MEMO = ".hashes.json"
_TRIMMED = ".trimmed"
_SECONDS_BETWEEN_TRIMS = 3600


def content_hash(folder: Path) -> str:
    return hash_folder(folder, folder / _MEMO)


def write_checksum(folder: Path) -> None:
    replace_file(folder / _CHECKSUM, content_hash(folder).encode())


def is_intact(folder: Path) -> bool:
    """Return whether the entry holds exactly what was put there. Asking counts as a use."""
    try:
        if (folder / _CHECKSUM).read_bytes() != content_hash(folder).encode():
            return False
    except OSError:
        return False
    with suppress(OSError):  # The cache may be read-only.
        os.utime(folder)
    return True


@contextmanager
def cached_folder(target: Path, *, trims: bool = True) -> Iterator[Path | None]:
    """Give an empty folder to fill, which then becomes `target`, or None if `target` is there and intact.

    Callers that arrive together wait for the first. Code that awaits in the block must use `async_cached_folder`.
    """
    if is_intact(target):
        yield None
        return
    with locked(target), _remade(target, trims) as draft:
        yield draft


@asynccontextmanager
async def async_cached_folder(target: Path, *, trims: bool = True) -> AsyncIterator[Path | None]:
    """Do as `cached_folder` does, but let the event loop go on while another task or process makes the entry."""
    if is_intact(target):
        yield None
        return
    async with async_locked(target):
        with _remade(target, trims) as draft:
            yield draft


@contextmanager
def _remade(target: Path, trims: bool) -> Iterator[Path | None]:
    if is_intact(target):
        yield None
        return
    remove_entry(target)
    with draft_of(target) as draft:
        yield draft
        write_checksum(draft)
    if trims:
        trim(target.parent)


async def replace_part(entry: Path, name: str, content: Path) -> None:
    """Move a file into an entry that is in use. Whoever finds the entry damaged meanwhile waits, and looks again."""
    async with async_locked(entry):
        if is_intact(entry):
            content.replace(entry / name)
            write_checksum(entry)


def read_value(file: Path) -> Any:
    """Return what `write_value` stored, or None if the file is missing or damaged."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(file.read_bytes())
        if stored["checksum"] == digest(stored["value"]):
            with suppress(OSError):
                os.utime(file)
            return stored["value"]
    return None


def write_value(file: Path, value: object) -> None:
    replace_file(file, json.dumps({"value": value, "checksum": digest(value)}).encode())


def remove_entry(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        # No one must find it half gone.
        aside = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
        with suppress(FileNotFoundError):
            remove_tree(path.rename(aside))
    else:
        path.unlink(missing_ok=True)


def unused_entries(parent: Path, seconds: float) -> Iterator[Path]:
    for path in parent.glob("[!.]*"):
        with suppress(FileNotFoundError):
            if time.time() - path.lstat().st_mtime > seconds:
                yield path


def trim(parent: Path) -> None:
    """Remove the entries of `parent` that have long gone unused. This looks at most once an hour."""
    mark = parent / _TRIMMED
    with suppress(OSError):
        if mark.exists() and time.time() - mark.stat().st_mtime < _SECONDS_BETWEEN_TRIMS:
            return
        mark.touch()
        for path in unused_entries(parent, UNUSED_SECONDS):
            remove_entry(path)


class Watch:
    """It tells whether some entries and the scratch folders have stayed intact, so that work with them is believed.

    An entry that was damaged and made again meanwhile counts as damaged, since the work may have seen the damage.
    """

    def __init__(
        self,
        entries: Iterable[Path],
        require_more: Callable[[], None] = lambda: None,
        scans: Scans | None = None,
        small_entries: Iterable[Path] = (),
    ) -> None:
        """Watches that share `scans` must require the same of the same `entries`. Each scans its own small ones."""
        self._shared = {entry: _identity(entry) for entry in entries}
        self._own = {entry: _identity(entry) for entry in small_entries}
        self.identities = self._shared | self._own
        """These tell one making of each entry from another."""
        self._require_more = require_more
        self._scratch = ScratchWatch()
        self._scans = scans or Scans()

    @asynccontextmanager
    async def over(self) -> AsyncIterator[None]:
        """Raise `CacheDamaged` after the block if need be, also in place of any failure that damage could explain."""
        try:
            with self._scans.at_work():
                yield
        except Exception:
            await self.require_intact()
            raise
        await self.require_intact()

    async def require_intact(self) -> None:
        await self._scans.run(tuple(self._shared.items()), self._scan_the_shared)
        _require_intact(self._own)
        self._scratch.require()

    def _scan_the_shared(self) -> None:
        _require_intact(self._shared)
        self._require_more()


def _require_intact(identities: Mapping[Path, tuple[int, int] | None]) -> None:
    for entry, identity in identities.items():
        if not is_intact(entry) or _identity(entry) != identity:
            raise CacheDamaged(
                f"{entry} was damaged or deleted while it was in use. The next use makes it again."
            )


def _identity(entry: Path) -> tuple[int, int] | None:
    """Return something that differs for each making of an entry."""
    try:
        status = (entry / _CHECKSUM).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
