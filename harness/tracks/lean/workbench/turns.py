"""Rationing the Lean that runs in an agent's sandbox.

Its `lean` connects to a socket, says which command it belongs to, and waits for a byte. It then has one of the runner's
slots until it ends. This shares the machine fairly, and is no guard: an agent may run any other program as it likes.
"""

import asyncio
import socket
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

from harness.interfaces.attempt import AttemptClocks
from harness.tools.shell import PROGRAMS_CALL, Shell

LONGEST_TURN = 600
"""After so many seconds Lean runs on without its slot, lest a forgotten job keep every check waiting."""
_MOST_CONNECTIONS = 128


@asynccontextmanager
async def giving_turns(
    listener: socket.socket, slots: asyncio.Semaphore, clocks: AttemptClocks, shell: Shell
) -> AsyncIterator[None]:
    turns = _Turns(slots, clocks, shell)
    server = await asyncio.start_server(turns.accept, sock=listener.dup(), limit=64)
    try:
        yield
    finally:
        server.close()
        await turns.end()


class _Turns:
    def __init__(self, slots: asyncio.Semaphore, clocks: AttemptClocks, shell: Shell) -> None:
        self._slots = slots
        self._clocks = clocks
        self._shell = shell
        self._connections: set[asyncio.Task[None]] = set()
        self._waiting: Counter[int] = Counter()
        self._running: Counter[int] = Counter()
        self._program_is_held_up = ExitStack()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= _MOST_CONNECTIONS:
            writer.close()
            return
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def end(self) -> None:
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ValueError, OSError):
            turn = asyncio.create_task(self._take_a_turn(int(await reader.readline()), writer))
            try:
                await reader.read(1)  # It says no more, so this returns when it ends.
            finally:
                turn.cancel()
                await asyncio.gather(turn, return_exceptions=True)

    async def _take_a_turn(self, call: int, writer: asyncio.StreamWriter) -> None:
        self._count(self._waiting, call, +1)
        try:
            await self._slots.acquire()
        finally:
            self._count(self._waiting, call, -1)
        self._count(self._running, call, +1)
        try:
            with self._clocks.helping():  # Waiting behind one's own background job is work.
                writer.write(b".")
                await asyncio.sleep(LONGEST_TURN)
        finally:
            self._slots.release()
            self._count(self._running, call, -1)

    def _count(self, counts: Counter[int], call: int, change: int) -> None:
        counts[call] += change
        is_held_up = self._waiting[call] > 0 and not self._running[call]
        if call != PROGRAMS_CALL:
            self._shell.hold_up(call, is_held_up)
            return
        self._program_is_held_up.close()
        if is_held_up:
            self._program_is_held_up.enter_context(self._clocks.for_the_program())
            self._program_is_held_up.enter_context(self._clocks.waiting())
            self._program_is_held_up.enter_context(self._clocks.doing("waiting for a free slot"))
