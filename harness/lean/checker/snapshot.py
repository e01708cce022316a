"""Compiling from a snapshot of Lean after a header, which `lean_project/Elaborator` does."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.files import JsonObject
from harness.lean.checker.program import Program
from harness.lean.checker.warm_cache import discard
from harness.sandbox import Completed, Mount

WARM = "/opt/warm"
"""Where a sandbox sees a warm entry."""
SNAPSHOT = "snapshot"
INDEX = "index"


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    header: str
    options: Mapping[str, str]
    """Those with which it was made."""
    program: Program
    index: Path | None = None
    """The folder with the index of its lemmas, which `exact?` would otherwise make in each process."""

    @property
    def files(self) -> list[Path]:
        """The large files that a process maps."""
        return [self.folder / SNAPSHOT, *([self.index / INDEX] if self.index else [])]

    def mounts(self, place: str = WARM) -> list[Mount]:
        """`place` is where the sandbox sees its folder. The program needs its own mount too."""
        mounts = [Mount(self.folder, place)]
        if self.index:
            mounts.append(Mount(self.index, f"{place}-{INDEX}"))
        return mounts

    def request(self, place: str = WARM) -> JsonObject:
        return {
            "header": self.header,
            "file": f"{place}/{SNAPSHOT}",
            "options": list(self.options.items()),
            "index": f"{place}-{INDEX}/{INDEX}" if self.index else None,
        }

    def command(self, path: str, options: Mapping[str, str], output: str | None) -> list[str]:
        """Return what takes the place of `lean --json -o OUTPUT PATH`."""
        request = {
            "snapshot": self.request(),
            "path": path,
            "options": list(options.items()),
            "json": True,
            "output": output,
        }
        return [self.program.elaborator, "once", json.dumps(request)]


def failed_without_an_error(result: Completed) -> bool:
    """Only an error that Lean itself reports is the source's fault. A crash or a signal is not."""
    has_errors = result.status == 1 and '"severity":"error"' in result.stdout
    return result.status != 0 and not result.exceeded and not has_errors


async def run_warm_or_cold(
    snapshot: Snapshot | None, run: Callable[[Snapshot | None], Awaitable[Completed]]
) -> Completed:
    """A snapshot may be damaged. One that fails where a cold `lean` does not is given up."""
    result = await run(snapshot)
    if snapshot is None or not failed_without_an_error(result):
        return result
    result = await run(None)
    if not result.exceeded and not failed_without_an_error(result):
        for file in snapshot.files:
            discard(file.parent)
    return result
