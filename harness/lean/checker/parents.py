"""Sandboxes that keep a loaded Lean, and fork a confined child for each step. `lean_project/fork.c` confines it.

A parent has one child at a time, so the limits of its sandbox are the child's. A step that does not end in the regular
way gives no result here. Its caller then does it in a fresh sandbox, and that decides.
"""

import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from harness.cores import cores
from harness.files import remove_tree, scratch_folder
from harness.sandbox import Box, Completed, Limit, Mount, Process, Sandbox
from harness.sandbox.run import MAX_OUTPUT

_READY = b"ready\n"
_FINISHED = f"{40 << 8}\n".encode()
"""The wait status of a child that has exited with `Fork.finished`."""
_IDLE_SECONDS = 60
_KINDS_KEPT = 4
"""So many parents stay for each core: an elaborator and a verifier for each of two headers."""


@dataclass(frozen=True)
class ParentKind:
    """How a parent is started. Parents of equal kinds can stand in for each other."""

    box: Box
    argv: Sequence[str]
    loads: Sequence[object]
    """This differs for each making of the cache entries that it loads."""


@dataclass(frozen=True)
class Step:
    """What one child is given. It can write nothing else, and read only the library besides."""

    request: Mapping[str, object] | None
    statement: Path | None = None
    submission: Path | None = None
    exported: Path | None = None
    """Where its export is written."""
    seconds: float | None = None
    trusted: Path | None = None
    """A scratch folder that it reads before it is confined. Running the step takes the folder away."""


class Parents:
    """The parents that are at rest. Each ends when it has long been idle, or with the event loop."""

    def __init__(self) -> None:
        self._idle: list[_Parent] = []
        self._unusable: list[ParentKind] = []

    async def run(self, sandbox: Sandbox, kind: ParentKind, step: Step) -> Completed | None:
        """Return the child's answer as its standard output, or None if the step must be done without forking."""
        if kind in self._unusable:
            return None
        parent = self._take(kind) or await _Parent.start(sandbox, kind)
        try:
            result = await parent.run(step)
        except BaseException:
            await parent.end()
            raise
        if parent.cannot_serve:
            self._unusable.append(kind)
        self._put_back(parent)
        return result

    def _take(self, kind: ParentKind) -> "_Parent | None":
        for parent in reversed(self._idle):
            if parent.is_alive and parent.kind == kind:
                self._idle.remove(parent)
                parent.wake()
                return parent
        return None

    def _put_back(self, parent: "_Parent") -> None:
        self._idle = [each for each in [*self._idle, parent] if each.is_alive]
        parent.rest()
        if len(self._idle) > _KINDS_KEPT * cores():
            self._idle.pop(0).kill()


class _Parent:
    def __init__(
        self, kind: ParentKind, process: Process, folder: Path, resources: ExitStack
    ) -> None:
        self.kind = kind
        self.is_alive = True
        self.cannot_serve = False
        self._process = process
        self._folder = folder
        self._is_ready = False
        self._children = 0
        self._alarm: asyncio.TimerHandle | None = None
        self._must_end = asyncio.Event()
        self._life = asyncio.create_task(self._live(resources))

    @classmethod
    async def start(cls, sandbox: Sandbox, kind: ParentKind) -> "_Parent":
        with ExitStack() as resources:
            folder = resources.enter_context(scratch_folder())
            (folder / "in").mkdir()
            (folder / "out").mkdir()
            exchange = [Mount(folder / "in", "/in"), Mount(folder / "out", "/out", writable=True)]
            box = replace(kind.box, mounts=[*kind.box.mounts, *exchange])
            process = await sandbox.start(box, kind.argv)
            return cls(kind, process, folder, resources.pop_all())

    async def _live(self, resources: ExitStack) -> None:
        """An event loop cancels this task when it closes, so no parent outlives it."""
        with resources:
            try:
                await self._must_end.wait()
            finally:
                self.is_alive = False
                await self._process.close()

    def rest(self) -> None:
        if self.is_alive:
            self._alarm = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.kill)

    def wake(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def kill(self) -> None:
        self.is_alive = False
        self._must_end.set()

    async def end(self) -> None:
        """Return when the parent and its child are gone."""
        self.kill()
        await asyncio.wait([self._life])

    async def run(self, step: Step) -> Completed | None:
        with scratch_folder() as own:
            try:
                links = self._lay_out(step, own)
            except OSError as error:
                # The cache has been deleted, or else its file system has no hard links.
                self.cannot_serve = not isinstance(error, FileNotFoundError)
                await self.end()
                return None
            exceeded = None
            status = b""
            try:
                async with asyncio.timeout(step.seconds):
                    status = await self._fork()
            except TimeoutError:
                exceeded = Limit.TIME
            peak_memory = self._process.take_peak_memory()
            if status and not self._process.exceeded:
                for link in links:
                    link.unlink(missing_ok=True)
                remove_tree(self._trusted_folder)
            else:
                await self.end()
            # The sandbox's own limits count the parent too, and may have been passed by an earlier child.
            if status != _FINISHED and exceeded is not Limit.TIME:
                return None
            if (own / "answer").stat().st_size > MAX_OUTPUT:
                return None
            answer = (own / "answer").read_bytes().decode(errors="replace")
            return Completed(0, answer, "", exceeded, peak_memory)

    def _lay_out(self, step: Step, own: Path) -> list[Path]:
        """Link the step's files into the sandbox. They are the step's alone, so no later child can reach them."""
        (own / "request").write_text(json.dumps(step.request))
        number = self._children
        self._children += 1
        if step.trusted:
            step.trusted.rename(self._trusted_folder)
        files = {
            f"in/{number}.request": own / "request",
            f"in/{number}.statement": step.statement or own / "statement",
            f"in/{number}.submission": step.submission or own / "submission",
            f"out/{number}.answer": own / "answer",
            f"out/{number}.exported": step.exported or own / "exported",
        }
        for name, file in files.items():
            if not file.exists():
                file.touch()
            if name.startswith("out/"):
                file.chmod(
                    0o666
                )  # Root's containers run as nobody. No other user can enter a scratch folder.
            os.link(file, self._folder / name)
        return [self._folder / name for name in files]

    @property
    def _trusted_folder(self) -> Path:
        """That of the latest child."""
        return self._folder / f"in/{self._children - 1}.trusted"

    async def _fork(self) -> bytes:
        """Return the child's wait status, or nothing if the parent has ended."""
        while not self._is_ready:
            line = await self._process.stdout.readline()
            if not line:
                # A signal or a limit says nothing of the next parent.
                self.cannot_serve = await self._process.wait() == 1
                return b""
            self._is_ready = line == _READY
        with suppress(ConnectionError):
            self._process.stdin.write(b".")
            await self._process.stdin.drain()
        return await self._process.stdout.readline()
