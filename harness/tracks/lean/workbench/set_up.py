"""Setting up the sandbox in which an agent works on a Lean problem, with the tools that belong to it."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.interfaces.attempt import Attempt
from harness.interfaces.tool import Tool
from harness.lean.checker import CheckLimits, Pipeline, read_submission
from harness.lean.checker.receipt import NotAccepted
from harness.lean.checker.snapshot import WARM, Snapshot
from harness.lean.checker.submission import SOLUTION
from harness.lean.checker.warm import CHALLENGE_LIBRARY, shared_options
from harness.lean.environment import lean_flags
from harness.lean.projects.view import source_mounts
from harness.lean.server.plugin import FLAG, PLUGIN_FILE, Plugin
from harness.lean.starter import Starter
from harness.sandbox import Box, Limits, Mount
from harness.sandbox.host_socket import HostSocket, host_socket
from harness.tools.workspace import WORKSPACE, SandboxedWorkspace, open_workspace
from harness.tracks.lean.workbench.lean_tool import LiveLean
from harness.tracks.lean.workbench.lookup_tool import LookupTool
from harness.tracks.lean.workbench.turns import giving_turns
from harness.tracks.lean.workbench.workspace_files import BuiltDeclarations, imports_by_file

_INSIDE = "/opt/erdos-lean"
"""This track's folder `inside` is mounted at this path in the sandbox."""
_MEMORY_FOR_A_MODULE = 2 * 2**30
_SECONDS_BETWEEN_COUNTS = 5


@dataclass(frozen=True)
class Workbench:
    """What is the same for every attempt on one problem."""

    pipeline: Pipeline
    starter: Starter
    plugin: Plugin | None
    """The baseline calls no model, and so needs none."""
    mounts: Sequence[Mount]
    max_lean: int

    @asynccontextmanager
    async def open(
        self, attempt: Attempt, worker: str = ""
    ) -> AsyncIterator[tuple[SandboxedWorkspace, list[Tool[Any]]]]:
        """Open the lead's workspace, or the one that a `worker` has to itself."""
        pipeline = self.pipeline
        challenge = self.starter.challenge
        async with AsyncExitStack() as held:
            with attempt.clocks.waiting():
                async with pipeline.slots:
                    texts = (self.starter.text, challenge.sources.text)
                    choosing = pipeline.snapshots(challenge)
                    found = [await choosing.for_searching(text, held) for text in texts]
                    snapshots = {each.folder: each for each in found if each}
            turns = held.enter_context(host_socket("/opt/erdos-turns"))
            opening = open_workspace(
                attempt,
                pipeline.sandbox,
                lambda limits: self._box(list(snapshots.values()), turns, limits),
                {SOLUTION: self.starter.text},
                lambda folder: _proof_files(folder, pipeline.limits),
                worker=worker,
            )
            space = await held.enter_async_context(opening)
            await _build_as_before(attempt, pipeline, space)
            await held.enter_async_context(
                giving_turns(turns.listener, pipeline.slots, attempt.clocks, space.shell)
            )
            tools: list[Tool[Any]] = []
            if self.plugin:
                built = BuiltDeclarations(space.folder)
                if not worker:
                    reporting = asyncio.create_task(_report_lemmas(attempt, space.folder, built))
                    held.callback(reporting.cancel)
                live = await held.enter_async_context(
                    aclosing(LiveLean(attempt, pipeline, space, built.proved))
                )
                lookup = await held.enter_async_context(
                    aclosing(LookupTool(attempt, pipeline, self.plugin, challenge, space))
                )
                tools = [live.tool(), lookup.tool()]
            yield space, tools

    def _box(self, snapshots: Sequence[Snapshot], turns: HostSocket, limits: Limits) -> Box:
        environment = self.pipeline.environment
        challenge = self.starter.challenge
        sources = source_mounts(environment)
        mounts = [
            challenge.mount,
            *sources,
            Mount(Path(__file__).with_name("inside"), _INSIDE),
            turns.mount,
        ]
        places = {f"{WARM}/{index}": each for index, each in enumerate(snapshots)}
        for place, snapshot in places.items():
            mounts += snapshot.mounts(place)
        mounts.append(self.pipeline.program.mount)
        warm = {
            "elaborator": self.pipeline.program.elaborator,
            "plugin": PLUGIN_FILE if self.plugin else None,
            "snapshots": [each.request(place) for place, each in places.items()],
            "challenge": challenge.sources.imports(),
        }
        flags = lean_flags(shared_options(environment))
        if self.plugin:
            mounts.append(self.plugin.mount)
            flags.append(FLAG)
        box = environment.box(
            [*mounts, *self.mounts], [CHALLENGE_LIBRARY, f"{WORKSPACE}/.lake/build"], limits
        )
        folders = [*(mount.target for mount in sources), f"{environment.toolchain.mount}/src/lean"]
        env = {
            "PATH": f"{_INSIDE}/bin:{box.env['PATH']}",
            "LEAN_SRC_PATH": ":".join(dict.fromkeys([*folders, "/challenge/source"])),
            "ERDOS_LEAN": f"{environment.toolchain.mount}/bin/lean",
            "ERDOS_LEAN_FLAGS": " ".join(flags),
            "ERDOS_WARM": json.dumps(warm),
            **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "agent"),
            "EMAIL": "agent@sandbox",
            "ERDOS_AXIOMS": " ".join(challenge.axioms),
            "ERDOS_TURNS": turns.path_inside,
            "ERDOS_JOBS": str(max(1, min(self.max_lean, limits.memory // _MEMORY_FOR_A_MODULE))),
        }
        return replace(box, env={**box.env, **env})


async def _build_as_before(attempt: Attempt, pipeline: Pipeline, space: SandboxedWorkspace) -> None:
    """The build is not saved, and making it again after a restart is not the attempt's working time."""
    if os.path.lexists(space.folder / ".built"):
        seconds = attempt.budget.check_time
        with attempt.clocks.waiting():
            async with pipeline.slots:
                command = {"command": "unset ERDOS_TURNS; lake build-as-before", "seconds": seconds}
                await space.call("bash", command, seconds)


async def _report_lemmas(attempt: Attempt, folder: Path, built: BuiltDeclarations) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_COUNTS)
        with suppress(OSError):
            files = list(await asyncio.to_thread(imports_by_file, folder))
            await asyncio.to_thread(built.refresh, files)
            if built.proved:
                attempt.note_lemmas([name for file in files for name in built.proved.get(file, ())])


def _proof_files(folder: Path, limits: CheckLimits) -> list[str]:
    """Return the paths of Solution.lean and of the modules that it imports."""
    try:
        return list(read_submission(folder, limits).files)
    except NotAccepted:
        return [SOLUTION]
