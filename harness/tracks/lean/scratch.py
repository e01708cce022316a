"""Compiling a throwaway file against a challenge."""

from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.errors import SetupFault
from harness.files import scratch_folder, write_files
from harness.lean.checker import Challenge, CheckLimits, Pipeline
from harness.lean.checker.program import TOOLS
from harness.lean.checker.snapshot import Snapshot, run_warm_or_cold
from harness.lean.checker.warm import CHALLENGE_LIBRARY, shared_options
from harness.lean.environment import lean_flags
from harness.sandbox import Completed, Limits, Mount, run_again_if_killed

_FILE = "Solution.lean"
_LIMITS = Limits(memory=4 * 2**30)


async def run_lean(pipeline: Pipeline, challenge: Challenge, text: str, seconds: float) -> str:
    """Return what `lean --json` prints before it ends or meets a limit."""
    async with pipeline.watch(challenge).over():
        return (await run_unwatched(pipeline, challenge, text, seconds)).stdout


async def run_unwatched(
    pipeline: Pipeline, challenge: Challenge, text: str, seconds: float
) -> Completed:
    """Run `lean --json`. The caller must watch the cache before it believes the result."""
    environment = pipeline.environment
    options = shared_options(environment)

    async def run(folder: Path, snapshot: Snapshot | None) -> Completed:
        mounts = [challenge.mount, pipeline.program.tools_mount, Mount(folder, "/source")]
        if snapshot:
            argv = snapshot.command(_FILE, options, None)
            mounts += [pipeline.program.mount, *snapshot.mounts()]
        else:
            argv = ["lean", "--json", *lean_flags(options), _FILE]
        box = environment.box(mounts, [CHALLENGE_LIBRARY, TOOLS], _LIMITS, "/source")
        return await run_again_if_killed(pipeline.sandbox, box, argv, seconds=seconds)

    async with AsyncExitStack() as held:
        folder = held.enter_context(scratch_folder())
        write_files(folder, {_FILE: text})
        snapshot = await pipeline.snapshots(challenge).for_searching(text, held)
        forking = replace(pipeline.forking, limits=CheckLimits(memory=_LIMITS.memory))
        result = await forking.scratch(_FILE, text, snapshot, challenge, seconds)
        result = result or await run_warm_or_cold(snapshot, partial(run, folder))
    if result.was_killed:
        raise SetupFault("Something on this machine keeps killing Lean.")
    return result
