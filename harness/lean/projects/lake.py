"""Running Lake over a project. That runs the project's code, so it happens in a sandbox with no network."""

import json
import os
import re
import shutil
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import BadInput, SetupFault
from harness.files import cache_folder, scratch_folder, write_files
from harness.lean.projects.packages import Workspace
from harness.lean.toolchain import KILLED_UNDER_LAKE, Toolchain
from harness.progress import Progress
from harness.sandbox import Box, Limits, Mount, Sandbox, run

_SETTINGS = "/opt/erdos-lake"
_HELPERS = "/opt/erdos-build"
"""Where the sandbox sees the folder `inside`, which has the programs that Lake calls and the toolbox lacks."""
_RUN_LAKE = f'mapfile -d "" given < {_SETTINGS}/arguments; exec lake "${{given[@]}}" 2>&1'
"""Each built module can be an argument, and bubblewrap takes only 9,000."""
_JOBS = re.compile(r"\[(\d+)/(\d+)\]")
_MOST_ERRORS = 10
_MOST_OUTPUT = 2**34


class _Log:
    """It takes Lake's output as it comes, shows the progress, and keeps the first errors."""

    def __init__(self, progress: Progress) -> None:
        self.errors: list[str] = []
        self.last_lines: deque[str] = deque(maxlen=_MOST_ERRORS)
        self._progress = progress
        self._unfinished = b""

    def write(self, output: bytes, /) -> None:
        *lines, rest = (self._unfinished + output).split(b"\n")
        self._unfinished = rest[:1000]
        for line in (each[:1000].decode(errors="replace") for each in lines):
            self.last_lines.append(line)
            if line.startswith("error") and len(self.errors) < _MOST_ERRORS:
                self.errors.append(line)
            elif jobs := _JOBS.search(line[:30]):
                self._progress.update(f"{int(jobs[1]):,} of {int(jobs[2]):,} steps")


@dataclass(frozen=True)
class LakeResult:
    succeeded: bool
    errors: str


@dataclass(frozen=True)
class Lake:
    sandbox: Sandbox
    toolchain: Toolchain
    workspace: Workspace
    mounts: Sequence[Mount]
    """These put each of the workspace's trees in its place."""
    variables: Mapping[str, str] = field(default_factory=dict)

    async def run(self, arguments: Sequence[str], doing: str) -> LakeResult:
        """Raise `SetupFault` if the machine, and not the project, made Lake fail."""
        with scratch_folder() as settings, Progress(doing) as progress:
            overrides = self.workspace.overrides()
            if overrides:
                write_files(settings, {"packages.json": json.dumps(overrides)})
                arguments = [f"--packages={_SETTINGS}/packages.json", *arguments]
            write_files(settings, {"arguments": "".join(f"{each}\0" for each in arguments)})
            log = _Log(progress)
            argv = ["bash", "-c", _RUN_LAKE]
            result = await run(
                self.sandbox, self._box(settings), argv, stdout=log, max_output=_MOST_OUTPUT
            )
        errors = "\n".join(log.errors or log.last_lines) or result.stderr.strip()[-1000:]
        if (
            result.exceeded
            or result.was_killed
            or (not result.ok and KILLED_UNDER_LAKE.search(errors))
        ):
            if result.exceeded:
                why = f"It reached this machine's {result.exceeded.replace('_', ' ')}."
            else:
                why = errors
            raise SetupFault(
                f"{doing} was cut short. Give the command again, and it goes on where it was.\n{why}"
            )
        return LakeResult(result.ok, errors)

    async def build(self, targets: Sequence[str]) -> None:
        result = await self.run(["build", *targets], f"Building {self.workspace.root.name}")
        if not result.succeeded:
            raise BadInput(f"{self.workspace.place} does not build:\n{result.errors}")

    def _box(self, settings: Path) -> Box:
        helpers = Mount(Path(__file__).with_name("inside"), _HELPERS)
        variables = {
            "PATH": f"{self.toolchain.path}:{_HELPERS}",
            "GIT_CONFIG_COUNT": "1",  # The sandbox's user need not own the files.
            "GIT_CONFIG_KEY_0": "safe.directory",
            "GIT_CONFIG_VALUE_0": "*",
            **self.variables,
        }
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        limits = Limits(memory=memory, processes=4096, disk=shutil.disk_usage(cache_folder()).total)
        mounts = [*self.toolchain.mounts, helpers, Mount(settings, _SETTINGS), *self.mounts]
        return Box(mounts, variables, str(self.workspace.root.inside), limits)
