"""An attempt's files and the sandbox around them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.agent.attempt import Attempt
from harness.agent.shell import INSIDE, Shell
from harness.agent.snapshots import Snapshots
from harness.files import require_space, scratch_folder, write_files
from harness.sandbox import Box, Limits, Mount, Sandbox

WORKSPACE = "/workspace"


@dataclass(frozen=True)
class Workspace:
    folder: Path
    """On the host. Read it only through `harness.sandbox.folder`."""
    box: Box
    shell: Shell
    snapshots: Snapshots
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held from taking a snapshot until it is recorded, since each builds on the one before."""


@asynccontextmanager
async def open_workspace(
    attempt: Attempt,
    sandbox: Sandbox,
    make_box: Callable[[Limits], Box],
    starter: dict[str, str],
    essential: Callable[[Path], Collection[str]] = lambda _: (),
) -> AsyncIterator[Workspace]:
    """The workspace as the ledger last saw it, or a new one holding `starter`.

    Given the folder, `essential` lists the files that must be saved before any other.
    """
    budget = attempt.budget
    with scratch_folder() as folder:
        require_space(folder)
        snapshots = Snapshots(folder, budget, attempt.journal.pack, partial(essential, folder))
        if events := attempt.ledger.events(attempt.id, ["workspace", "tool"]):
            with attempt.clocks.waiting():
                await asyncio.to_thread(snapshots.restore, attempt.ledger, events)
        else:
            write_files(folder, starter)
            changes = snapshots.take()
            attempt.journal.append("workspace", changes.data, changes.blobs)
        box = make_box(Limits(budget.memory, budget.processes, budget.disk))
        box = replace(
            box,
            mounts=[
                *box.mounts,
                Mount(Path(__file__).with_name("inside"), INSIDE),
                Mount(folder, WORKSPACE, writable=True),
            ],
            cwd=WORKSPACE,
        )
        shell = Shell(sandbox, box)
        try:
            yield Workspace(folder, box, shell, snapshots)
        finally:
            await shell.close()
