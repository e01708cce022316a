"""Lean's language server in a sandbox, spoken to through leanclient.

leanclient runs on the host, so it is given texts and never a folder: it reads no file, and follows no link.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

from leanclient.aio import AsyncLeanLSPClient
from leanclient.aio.errors import LeanClientError
from leanclient.aio.transport import LspTransport

from harness.sandbox import Box, Limit, Process, Sandbox
from harness.units import show_duration, show_size

IDLE_SECONDS = 300
_OPEN_FILES = 2


class ServerStopped(Exception):
    """The server met a limit or died. The next use starts another."""


class _Transport(LspTransport):  # type: ignore[misc,unused-ignore]
    """Over a process that a sandbox has started, where leanclient would start its own."""

    process: Process

    @property
    def alive(self) -> bool:
        return not self._closed.is_set()

    async def start(self) -> None:
        self._proc = cast(Any, self.process)
        self._reader_task = asyncio.create_task(self._read_loop())
        self._stderr_task = asyncio.create_task(self._stderr_loop())

    async def close(self) -> None:
        """Once the server has died, leanclient leaves its readers running, and the process could not be drained."""
        try:
            await super().close()
        finally:
            readers = [task for task in (self._reader_task, self._stderr_task) if task]
            for task in readers:
                task.cancel()
            await asyncio.gather(*readers, return_exceptions=True)

    def _kill_group(self) -> None:
        self.process.kill()


class _Client(AsyncLeanLSPClient):  # type: ignore[misc,unused-ignore]
    def __init__(self, root: str, process: Process, seconds: float) -> None:
        super().__init__(root, _OPEN_FILES, seconds, check_version=False, server_command=["unused"])
        self.project_path = root
        transport = _Transport([], root, self._on_notification, seconds, self._on_server_request)
        transport.process = self.process = process
        self._transport = transport

    def _start_file_watcher(self) -> None:
        self._watch_ready.set()


class LanguageServer:
    """Started on first use, stopped when idle, and started again after it dies."""

    def __init__(self, sandbox: Sandbox, box: Box, seconds: float) -> None:
        self._sandbox, self._box, self._seconds = sandbox, box, seconds
        self._client: _Client | None = None
        self._turn = asyncio.Lock()
        self._idler: asyncio.Task[None] | None = None
        self._imports: object = None

    @asynccontextmanager
    async def session(self, imports: object = None) -> AsyncIterator[AsyncLeanLSPClient]:
        """Give the client to one user at a time.

        When `imports` differs from last time, open files load theirs again.
        """
        async with self._turn:
            if self._idler:
                self._idler.cancel()
            try:
                async with asyncio.timeout(self._seconds):
                    client = await self._running()
                    for path in client.open_paths() if imports != self._imports else ():
                        await client.close_file(path)
                    self._imports = imports
                    yield client
            except (LeanClientError, TimeoutError, ConnectionError) as error:
                raise ServerStopped(self._why(await self._stop(), error)) from None
            self._idler = asyncio.create_task(self._stop_when_idle())

    async def close(self) -> None:
        if self._idler:
            self._idler.cancel()
            await asyncio.gather(self._idler, return_exceptions=True)
        await self._stop()

    async def _running(self) -> _Client:
        if self._client and not self._client.alive:
            await self._stop()
        if self._client is None:
            process = await self._sandbox.start(self._box, ["lean", "--server", "-Dserver.reportDelayMs=0"])
            self._client = _Client(self._box.cwd, process, self._seconds)
            await self._client.start()
        return self._client

    async def _stop(self) -> Limit | None:
        client, self._client = self._client, None
        if client is None:
            return None
        try:
            with suppress(LeanClientError):
                await client.close()
        finally:
            await client.process.close()
        return client.process.exceeded

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        async with self._turn:
            await self._stop()

    def _why(self, limit: Limit | None, error: Exception) -> str:
        if limit is Limit.MEMORY:
            cause = f"ran out of memory (the limit is {show_size(self._box.limits.memory)})"
        elif isinstance(error, TimeoutError) or "Timeout" in type(error).__name__:
            cause = f"did not answer within {show_duration(self._seconds)}"
        else:
            cause = f"stopped ({str(error)[:200]})"
        return f"Lean's server {cause}. It starts afresh at the next call."
