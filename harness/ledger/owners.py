"""Naming a runner, so that another on the same host can tell when it has died."""

import json
import os
import socket
from pathlib import Path

from harness.ledger.events import now_ms


def _host() -> list[str]:
    """The host's name, this boot of it, and the namespace in which process ids mean something."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return [socket.gethostname(), boot, str(Path("/proc/self/ns/pid").readlink())]
    except OSError:
        return [socket.gethostname(), "", ""]


def _started(process: int) -> str | None:
    """When a live process started, which tells it from a later one with the same id."""
    try:
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] in "ZX" else fields[19]


def this_runner() -> str:
    return json.dumps([*_host(), os.getpid(), _started(os.getpid())])


def is_held(owner: str | None, lease_until: int) -> bool:
    """Whether a lease still stands. A wrong "no" is safe, since the old owner's writes are then refused."""
    if owner is None or lease_until <= now_ms():
        return False
    name, boot, namespace, process, started = json.loads(owner)
    own_name, own_boot, own_namespace = _host()
    if name != own_name or not boot:
        return True
    return bool(boot == own_boot and (namespace != own_namespace or _started(process) == started))
