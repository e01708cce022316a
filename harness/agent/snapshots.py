"""Keeping a workspace on the ledger: each event carries what changed since the one before."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from harness.errors import SetupFault
from harness.files import digest
from harness.ledger import Event, Ledger
from harness.sandbox.folder import Entry, read_under, walk
from harness.units import show_size

MAX_FILES = 5000
_MAX_WALKED = 50_000
_BLOB = "file:"
_BUILD_FOLDERS = {".lake", ".outputs", "__pycache__", ".git"}
_BUILD_FILES = (".olean", ".ilean", ".olean.private", ".olean.server", ".ir", ".o", ".so", ".a", ".pyc")
_CLOCK_TICK_NS = 20_000_000

Saved = tuple[str, str]
"""A kind (`file`, `program`, `folder` or `link`), with a content hash or a link's target."""


@dataclass
class Changes:
    data: dict[str, Any] = field(default_factory=dict)
    blobs: dict[str, bytes] = field(default_factory=dict)
    warning: str = ""


def saved_files(events: Iterable[Event]) -> dict[str, Saved]:
    """The workspace after `events`."""
    saved: dict[str, Saved] = {}
    for event in events:
        for path, change in event.data.get("files", {}).items():
            if change is None:
                saved.pop(path, None)
            else:
                saved[path] = (change[0], event.blobs.get(_BLOB + path, change[1]))
    return saved


class Snapshots:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._saved: dict[str, Saved] = {}
        self._unchanged: dict[str, tuple[int, int, int]] = {}
        self._left_out: set[str] = set()

    def restore(self, ledger: Ledger, events: Iterable[Event]) -> None:
        """Fill the empty folder. Links are made last, so that nothing is written through one."""
        self._saved = saved_files(events)
        for path, (kind, value) in sorted(self._saved.items(), key=lambda item: item[1][0] == "link"):
            target = self._folder / path
            if not target.resolve().is_relative_to(self._folder.resolve()):
                raise SetupFault(f"The ledger is damaged: it holds the workspace path {path!r}.")
            (target if kind == "folder" else target.parent).mkdir(parents=True, exist_ok=True)
            if kind == "link":
                target.symlink_to(value)
            elif kind != "folder":
                target.write_bytes(ledger.blob(value))
                target.chmod(0o755 if kind == "program" else 0o644)

    def take(self) -> Changes:
        """What has changed. The caller must record it before anything else is recorded."""
        started = time.time_ns()
        found, left_out = self._choose()
        changes, current, unchanged = Changes(), {}, {}
        for path, (status, link) in found.items():
            stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
            if self._unchanged.get(path) == stamp:
                saved, content = self._saved.get(path), None
            else:
                saved, content = self._read(path, status, link)
            if started - status.st_ctime_ns > _CLOCK_TICK_NS:  # Or it could change again under the same stamp.
                unchanged[path] = stamp
            if saved:
                current[path] = saved
            if saved != self._saved.get(path) and content is not None:
                changes.blobs[_BLOB + path] = content
        files: dict[str, Any] = dict.fromkeys(self._saved.keys() - current.keys())
        for path, (kind, value) in current.items() - self._saved.items():
            files[path] = [kind, value if kind == "link" else ""]
        changes.data = {"files": files} if files else {}
        if new := sorted(left_out - self._left_out):
            changes.warning = (
                f"\n[Over the limit of {show_size(self._limit)} and {MAX_FILES} files, so lost if the harness "
                f"restarts: {', '.join(map(ascii, new[:5]))}{' and more' * (len(new) > 5)}]"
            )
        self._saved, self._unchanged, self._left_out = current, unchanged, left_out
        return changes

    def _choose(self) -> tuple[dict[str, tuple[os.stat_result, str]], set[str]]:
        """What fits: Lean files first, and then small files before large."""

        def wanted(entry: Entry) -> bool:
            return entry.name not in _BUILD_FOLDERS and not entry.name.endswith(_BUILD_FILES) and len(entry.path) < 1000

        found = {}
        with suppress(PermissionError):
            for entry in islice(filter(wanted, walk(self._folder, wanted)), _MAX_WALKED):
                with suppress(OSError):
                    if entry.is_link or entry.is_file or entry.is_folder:
                        found[entry.path] = (
                            entry.status,
                            os.readlink(entry.name, dir_fd=entry.folder) if entry.is_link else "",
                        )
        room, left_out = self._limit, set()
        for rank, path in enumerate(sorted(found, key=lambda p: (not p.endswith(".lean"), found[p][0].st_size, p))):
            size = found[path][0].st_size * stat.S_ISREG(found[path][0].st_mode)
            if size > room or rank >= MAX_FILES:
                left_out.add(path)
                del found[path]
            else:
                room -= size
        return found, left_out

    def _read(self, path: str, status: os.stat_result, link: str) -> tuple[Saved | None, bytes | None]:
        if not stat.S_ISREG(status.st_mode):
            return ("link" if link else "folder", link), None
        try:
            content = read_under(self._folder, path, status.st_size)
        except OSError:
            return None, None
        if content.startswith(b"\x7fELF"):
            return None, None
        return ("program" if status.st_mode & stat.S_IXUSR else "file", digest(content)), content
