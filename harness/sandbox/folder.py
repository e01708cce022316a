"""Reading a folder that untrusted code writes to, perhaps at this very moment.

Every step goes through a directory descriptor with O_NOFOLLOW, so no link is followed, even one swapped in late.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MAX_DEPTH = 64


@dataclass(frozen=True)
class Entry:
    """A name in a folder. It can be read only until the walk moves on."""

    path: str
    status: os.stat_result
    folder: int

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.status.st_mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.status.st_mode)

    def read(self, limit: int) -> bytes:
        """At most `limit` bytes of a regular file. Anything else raises `OSError`."""
        descriptor = os.open(self.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.folder)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(f"{self.path} is not a regular file")
            with open(descriptor, "rb", closefd=False) as file:
                return file.read(min(limit, status.st_size))
        finally:
            os.close(descriptor)


def walk(
    root: Path,
    enter: Callable[[Entry], bool] = lambda _: True,
    unreadable: Callable[[Entry], None] = lambda _: None,
) -> Iterator[Entry]:
    """Everything under `root`, by name, going into the folders that `enter` allows.

    A folder that is closed to us or lies deeper than `MAX_DEPTH` is passed to `unreadable`.
    """

    def visit(folder: int, prefix: str) -> Iterator[Entry]:
        try:
            for name in sorted(os.listdir(folder)):
                with suppress(FileNotFoundError):
                    entry = Entry(prefix + name, os.stat(name, dir_fd=folder, follow_symlinks=False), folder)
                    yield entry
                    if entry.is_folder and enter(entry):
                        yield from descend(entry)
        finally:
            os.close(folder)

    def descend(entry: Entry) -> Iterator[Entry]:
        if entry.path.count("/") >= MAX_DEPTH:
            unreadable(entry)
            return
        try:
            flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
            yield from visit(os.open(entry.name, flags, dir_fd=entry.folder), f"{entry.path}/")
        except PermissionError:
            unreadable(entry)
        except OSError:
            return  # It stopped being a folder after we saw it.

    return visit(os.open(root, os.O_RDONLY | os.O_DIRECTORY), "")


class LinkFound(OSError):
    """A path leads through a symbolic link, which this names."""


def read_under(root: Path, path: str, limit: int) -> bytes:
    """At most `limit` bytes of the regular file at a relative `path`, which must hold no `..`."""
    parts = path.split("/")
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for depth, name in enumerate(parts, start=1):
            entry = Entry("/".join(parts[:depth]), os.stat(name, dir_fd=folder, follow_symlinks=False), folder)
            if entry.is_link:
                raise LinkFound(entry.path)
            if depth < len(parts):
                inner = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                os.close(folder)
                folder = inner
        return entry.read(limit)
    finally:
        os.close(folder)
