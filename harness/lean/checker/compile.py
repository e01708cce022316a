"""Compiling a set of modules, each in a sandbox of its own, in parallel where imports allow."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable, Collection, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from harness.files import remove_tree, scratch_folder, write_files
from harness.lean.checker.build_folder import BuildFolder
from harness.lean.checker.receipt import CheckLimits, Diagnostic, NotAccepted, Reason
from harness.lean.checker.snapshot import Snapshot, failed_without_an_error, run_warm_or_cold
from harness.lean.checker.warm import CHALLENGE_LIBRARY, shared_options
from harness.lean.environment import Environment, lean_flags
from harness.lean.source.scanner import Sources, module_file
from harness.lean.source.unknown_tactics import A_MODULE_OF_MATHLIB, name_an_unknown_tactic
from harness.sandbox import Completed, Limit, Mount, Sandbox, run_again_if_killed

_MAX_MESSAGE = 6000
_MOST_ERRORS = 100
_LEAST_DISK = 2**20
"""A sandbox cannot start with no disk. What does not fit the build is refused afterwards."""
_OUTPUT = "output"
_BUILT = "/built"
"""Where a sandbox sees the modules that are compiled already. It writes its own into `/build`."""


@dataclass(frozen=True)
class CompiledModule:
    name: str
    files: list[str]
    """What it added to the build, by relative path."""
    seconds: float
    peak_memory: int


@dataclass(frozen=True)
class _Job:
    """What all modules of one build share."""

    sources: Sources
    source_folder: Path
    build: BuildFolder
    options: Mapping[str, str]


@dataclass(frozen=True)
class Compiler:
    """The caller holds one of `slots`. Each further module that compiles at the same time takes another."""

    sandbox: Sandbox
    environment: Environment
    limits: CheckLimits
    slots: asyncio.Semaphore
    mounts: Sequence[Mount] = ()
    """These hold the compiled challenge, if the modules may import one."""
    snapshots: Mapping[str, Snapshot] = field(default_factory=dict)
    """The snapshot for each file that has one, by its path."""

    async def compile(
        self,
        sources: Sources,
        build: Path,
        options: Mapping[str, str],
        done: Collection[str] = (),
        on_compiled: Callable[[CompiledModule], None] = lambda _: None,
    ) -> int:
        """Compile all but the modules in `done` into `build`, and return the peak memory of any one.

        Compiling runs the modules' code, so the content of `build` is as untrusted as they are.
        """
        imports = sources.imports()
        wanted = imports.keys() - done
        graph = {
            module: wanted.intersection(needs)
            for module, needs in imports.items()
            if module in wanted
        }
        peaks = [0]
        with scratch_folder() as source_folder:
            write_files(source_folder, sources.files)
            job = _Job(
                sources, source_folder, BuildFolder(build, self.limits.sandbox.disk), options
            )

            async def compile_one(module: str) -> None:
                compiled = await self._compile_one(module, job)
                peaks.append(compiled.peak_memory)
                on_compiled(compiled)

            await _in_order(graph, compile_one, self.slots)
        return max(peaks)

    async def _compile_one(self, module: str, job: _Job) -> CompiledModule:
        started = time.monotonic()
        path = module_file(module) or ""
        text = job.sources.files[path]
        job.build.make_way_for(path.removesuffix(".lean"))
        with scratch_folder() as scratch:
            result = await run_warm_or_cold(
                self.snapshots.get(path), partial(self._run_lean, path, job, scratch)
            )
            self.require_compiled(result, path, text)
            files = job.build.take_in(scratch / _OUTPUT)
        if files is None:
            raise self.limits.exceeded(Limit.DISK, f"compiling {path}")
        return CompiledModule(module, files, time.monotonic() - started, result.peak_memory)

    def require_compiled(self, result: Completed, path: str, source: str) -> None:
        """Raise `NotAccepted` unless Lean compiled the file."""
        if result.exceeded:
            raise self.limits.exceeded(result.exceeded, f"compiling {path}")
        if failed_without_an_error(result):
            said = result.stderr.strip()[-500:]
            message = f"Lean ended on {path} with status {result.status}, and reported no error in it. {said}"
            raise NotAccepted(Reason.CHECKER_FAULT, message)
        if result.status != 0:
            errors = self._errors(result, path, source)
            raise NotAccepted(Reason.COMPILE_ERROR, show_errors(errors, path), errors)

    def _errors(self, result: Completed, path: str, source: str) -> list[Diagnostic]:
        """Return Lean's first errors. This is the submitter's output: it is shown, and no acceptance rests on it."""
        has_mathlib = self.environment.provides(A_MODULE_OF_MATHLIB)
        errors: list[Diagnostic] = []
        for printed in result.stdout.split("\n"):
            with suppress(ValueError, LookupError, TypeError, RecursionError, OverflowError):
                message = json.loads(printed)
                if message["severity"] == "error" and len(errors) < _MOST_ERRORS:
                    line = max(1, int(message["pos"]["line"]))
                    column = int(message["pos"]["column"])
                    text = (
                        str(message["data"])[: _MAX_MESSAGE + 1].encode(errors="replace").decode()
                    )
                    text = name_an_unknown_tactic(
                        text, source, line, column, has_mathlib=has_mathlib
                    )
                    errors.append(Diagnostic(text, file=path, line=line, column=column))
        return errors

    async def _run_lean(
        self, path: str, job: _Job, scratch: Path, snapshot: Snapshot | None
    ) -> Completed:
        """Compile the file at `path` into a new folder under `scratch`, in place of what an earlier try left."""
        output = scratch / _OUTPUT
        remove_tree(output)
        (output / path).parent.mkdir(parents=True)
        own_options = job.sources.options.get(path, {})
        options = {**shared_options(self.environment), **own_options, **job.options}
        compiled = f"/build/{path.removesuffix('.lean')}.olean"
        if snapshot:
            argv = snapshot.command(f"./{path}", options, compiled)
        else:
            flags = [*lean_flags(options), *self.environment.raised.stack_flags]
            argv = ["lean", "--json", *flags, "-o", compiled, f"./{path}"]
        mounts = [
            Mount(job.source_folder, "/source"),
            Mount(job.build.path, _BUILT),
            Mount(output, "/build", writable=True),
            *([snapshot.program.mount, *snapshot.mounts()] if snapshot else []),
            *self.mounts,
        ]
        limits = replace(self.limits.sandbox, disk=max(job.build.room, _LEAST_DISK))
        box = self.environment.box(mounts, [_BUILT, CHALLENGE_LIBRARY], limits, cwd="/source")
        return await run_again_if_killed(self.sandbox, box, argv)


async def _in_order(
    graph: dict[str, set[str]],
    work: Callable[[str], Coroutine[Any, Any, None]],
    slots: asyncio.Semaphore,
) -> None:
    """A further slot is taken only if it is free: checks that each waited for one could wait for ever."""
    order = TopologicalSorter(graph)
    try:
        order.prepare()
    except CycleError as error:
        raise NotAccepted(
            Reason.BAD_IMPORT, f"Modules import each other: {' → '.join(error.args[1])}."
        ) from None
    ready: deque[str] = deque()
    running: dict[asyncio.Task[None], str] = {}
    try:
        while order.is_active():
            ready += order.get_ready()
            while ready and not (running and slots.locked()):
                if running:
                    await slots.acquire()
                module = ready.popleft()
                running[asyncio.create_task(work(module))] = module
            finished, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for task in finished:
                task.result()
                order.done(running.pop(task))
                if running:
                    slots.release()
    finally:
        for task in running:
            task.cancel()
        try:
            await asyncio.gather(*running, return_exceptions=True)
        finally:
            for _ in range(len(running) - 1):
                slots.release()


def show_errors(errors: Sequence[Diagnostic], file: str) -> str:
    """Return compile errors as Lean prints them, under the name `file`."""
    text = "\n".join(
        f"{file}:{each.line}:{each.column}: error: {each.text}" for each in errors
    ).strip()
    if len(text) <= _MAX_MESSAGE:
        return text
    return f"{text[:_MAX_MESSAGE]}\n[more errors follow]"
