"""A Unix socket on which the host listens, and which one sandbox can reach."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.files import scratch_folder
from harness.sandbox.protocol import Mount

_NAME = "socket"


@dataclass(frozen=True)
class HostSocket:
    listener: socket.socket
    """Serve it with asyncio's `start_server` or `create_server`.

    From Python 3.13 on, their `unix` forms look up the name that it was bound under, which is gone.
    """
    mount: Mount

    @property
    def path_inside(self) -> str:
        return f"{self.mount.target}/{_NAME}"


@contextmanager
def host_socket(target: str) -> Iterator[HostSocket]:
    """Listen on a socket in a folder that is to be mounted at `target`. The folder above it keeps other users out."""
    with scratch_folder() as folder, socket.socket(socket.AF_UNIX) as listener:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            # A socket's path may have only 107 bytes.
            listener.bind(f"/proc/self/fd/{descriptor}/{_NAME}")
        finally:
            os.close(descriptor)
        folder.chmod(0o755)  # Root's containers run as nobody.
        (folder / _NAME).chmod(0o666)
        listener.listen(128)
        yield HostSocket(listener, Mount(folder, target))
