"""Holding a sandbox to its limits from outside.

Address-space limits break Lean, and only root can count on a cgroup, so the limits are polled.
"""

import asyncio
import re
import stat
import time
from contextlib import suppress
from pathlib import Path

from harness.sandbox.folder import Entry, walk
from harness.sandbox.protocol import Box, Limit

_POLL_SECONDS = 0.05
_DISK_SECONDS = 0.25
_BLOCK = 4096
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem):\s*(\d+)", re.MULTILINE)
_PROPORTIONAL = re.compile(rb"^(?:Pss_Anon|Pss_Shmem):\s*(\d+)", re.MULTILINE)


class Watchdog:
    """Watches the processes under one sandbox's own `/proc`, and the folders that they can write to."""

    def __init__(self, box: Box) -> None:
        self.peak_memory = 0
        self._limits = box.limits
        self._folders = [mount.source for mount in box.mounts if mount.writable]
        # A folder that is already too full may shrink, or its owner could never clean it up.
        self._allowed_disk = max(box.limits.disk, self._disk([]))

    async def watch(self, init: int) -> Limit:
        """Return when the sandbox whose first process is `init` passes a limit."""
        next_disk_check = time.monotonic() + _DISK_SECONDS
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            processes = _processes(init)
            if len(processes) > self._limits.processes:
                return Limit.PROCESSES
            if self._memory(processes) > self._limits.memory:
                return Limit.MEMORY
            if self._folders and (started := time.monotonic()) > next_disk_check:
                if await asyncio.to_thread(self._disk, processes) > self._allowed_disk:
                    return Limit.DISK
                next_disk_check = started + max(_DISK_SECONDS, 10 * (time.monotonic() - started))

    def _memory(self, processes: list[Path]) -> int:
        resident = [_memory_of(process, "status", _RESIDENT) for process in processes]
        total = sum(resident)
        if total > self._limits.memory:  # Forks count shared pages twice; the slower figure does not.
            shares = [_memory_of(process, "smaps_rollup", _PROPORTIONAL) for process in processes]
            total = sum(share or whole for share, whole in zip(shares, resident, strict=True))
        self.peak_memory = max(self.peak_memory, total)
        return total

    def _disk(self, processes: list[Path]) -> int:
        hidden: list[Entry] = []
        total = _deleted_but_open(processes)
        for folder in self._folders:
            with suppress(OSError):
                for entry in walk(folder, unreadable=hidden.append):
                    total += max(_BLOCK, entry.status.st_blocks * 512)
        return total + len(hidden) * self._limits.disk  # What cannot be measured counts as full.


def _processes(init: int) -> list[Path]:
    proc = Path(f"/proc/{init}/root/proc")
    try:
        if proc.stat().st_dev == Path("/proc").stat().st_dev:
            return []  # The sandbox has not changed its root yet.
        return [path for path in proc.iterdir() if path.name.isdigit()]
    except OSError:
        return []


def _memory_of(process: Path, file: str, lines: re.Pattern[bytes]) -> int:
    """Bytes by one `/proc` file. A process whose first thread has ended reports them only through its others."""
    with suppress(OSError):
        if found := lines.findall((process / file).read_bytes()):
            return 1024 * sum(map(int, found))
        for thread in (process / "task").iterdir():
            if found := lines.findall((thread / file).read_bytes()):
                return 1024 * sum(map(int, found))
    return 0


def _deleted_but_open(processes: list[Path]) -> int:
    sizes: dict[tuple[int, int], int] = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    status = descriptor.stat()
                    if status.st_nlink == 0 and stat.S_ISREG(status.st_mode):
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
