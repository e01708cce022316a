"""Picking a sandbox by name."""

from harness.errors import BadInput
from harness.sandbox.bubblewrap import Bubblewrap
from harness.sandbox.protocol import Sandbox
from harness.toolbox import Toolbox, ensure_toolbox


async def open_sandbox(name: str) -> tuple[Sandbox, Toolbox]:
    """A sandbox that is known to work, and the toolbox in it, installed first if need be."""
    if name != "bubblewrap":
        raise BadInput(f"There is no sandbox named {name!r}. Use bubblewrap.")
    toolbox = await ensure_toolbox()
    return await Bubblewrap.open(toolbox), toolbox
