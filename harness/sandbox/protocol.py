"""What any sandbox offers."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from harness.cores import cores
from harness.errors import SetupFault
from harness.toolbox import MOUNT

MAX_LINE = 8 * 2**20
ENV = {"PATH": f"{MOUNT}/bin", "HOME": "/tmp", "LANG": "C.UTF-8", "TERM": "dumb"}


class Limit(StrEnum):
    """A limit that ended a sandbox."""

    TIME = "time_limit"
    MEMORY = "memory_limit"
    PROCESSES = "process_limit"
    DISK = "disk_limit"
    OUTPUT = "output_limit"


@dataclass(frozen=True)
class Limits:
    """For all of a sandbox's processes together. Memory is resident and private: mapped libraries are free."""

    memory: int = 8 * 2**30
    processes: int = 256
    disk: int = 4 * 2**30

    @property
    def temporary(self) -> int:
        """The size of `/tmp`, which lives in memory."""
        return min(self.disk, self.memory // 8)

    @property
    def threads(self) -> int:
        """A hard stop, for what could outrun the watchdog between two polls."""
        return 16 * self.processes + 4 * cores()


@dataclass(frozen=True)
class Mount:
    """A host file or folder, and where the sandbox sees it."""

    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True)
class Box:
    """All that a sandbox holds beyond the toolbox."""

    mounts: Sequence[Mount] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = "/tmp"
    limits: Limits = Limits()

    def require_mounts(self) -> None:
        """Without this, a sandbox that cannot start would look like a program that fails."""
        missing = [mount.source for mount in self.mounts if not mount.source.exists()]
        if missing:
            raise SetupFault(f"{missing[0]} has been moved or deleted, and a sandbox needs it.")


class Process(Protocol):
    """A program in a sandbox of its own. When it ends, so does everything that it started."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader
    exceeded: Limit | None

    def take_peak_memory(self) -> int:
        """Return the most bytes of memory that were seen since the start, or since this was last called."""

    def kill(self) -> None:
        """End the sandbox without waiting. Its output then ends too."""

    async def wait(self) -> int:
        """Return the exit status, once nothing is left running."""

    async def close(self) -> None:
        """End the sandbox, drop its unread output, and wait until it is gone."""


class Sandbox(Protocol):
    """A way to isolate programs."""

    name: str
    image: str | None
    """The digest of the system around the toolbox, if there is one."""

    async def start(self, box: Box, argv: Sequence[str]) -> Process:
        """Start `argv` in a fresh sandbox."""
