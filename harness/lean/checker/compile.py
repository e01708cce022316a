"""Compiling a set of modules, each in a sandbox of its own, in parallel where imports allow."""

import asyncio
import json
from collections import deque
from collections.abc import Callable, Collection, Coroutine, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from harness.files import scratch_folder, write_files
from harness.lean.checker.receipt import CheckLimits, NotAccepted, Reason
from harness.lean.environment import Environment
from harness.lean.source import Sources, module_file
from harness.sandbox import Completed, Mount, Sandbox, run

_MAX_MESSAGE = 6000
_CRASHES = {132, 134, 135, 136, 137, 139}


def lean_flags(options: Mapping[str, str]) -> list[str]:
    """`weak` lets through an option that only a library declares."""
    return [f"-Dweak.{name}={value}" for name, value in options.items()]


async def compile_modules(
    sandbox: Sandbox,
    environment: Environment,
    sources: Sources,
    build: Path,
    *,
    options: Mapping[str, str],
    limits: CheckLimits,
    slots: asyncio.Semaphore,
    done: Collection[str] = (),
) -> int:
    """Compile all but the modules in `done` into `build`, and return the peak memory of any one.

    The caller holds one of `slots`. Each further module that compiles at the same time takes another.
    Compiling runs the modules' code. From then on, the host must not read or write in `build` unless it trusts them.
    """
    imports = {module: needs for module, needs in sources.imports().items() if module not in done}
    for path in sources.files:
        (build / path).parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder() as source:
        write_files(source, sources.files)
        mounts = [Mount(source, "/source"), Mount(build, "/build", writable=True)]
        box = environment.box(mounts, ["/build"], limits.sandbox, "/source")
        flags = lean_flags({**environment.options, **options})
        peaks = [0]

        async def compile_one(module: str) -> None:
            path = module_file(module)
            argv = ["lean", "--json", *flags, "-o", f"/build/{module_file(module, '.olean')}", f"./{path}"]
            result = await run(sandbox, box, argv)
            peaks.append(result.peak_memory)
            if result.exceeded:
                raise limits.exceeded(result.exceeded, f"compiling {path}")
            if result.status in _CRASHES:
                said = result.stderr.strip()[-500:]
                raise NotAccepted(Reason.CHECKER_FAULT, f"Lean crashed on {path} (status {result.status}). {said}")
            if result.status != 0:
                raise NotAccepted(Reason.COMPILE_ERROR, _errors(result, str(path)))

        await _in_order({module: imports.keys() & needs for module, needs in imports.items()}, compile_one, slots)
    return max(peaks)


async def _in_order(
    graph: dict[str, set[str]], work: Callable[[str], Coroutine[Any, Any, None]], slots: asyncio.Semaphore
) -> None:
    """A further slot is taken only if it is free: checks that each waited for one could wait for ever."""
    order = TopologicalSorter(graph)
    try:
        order.prepare()
    except CycleError as error:
        raise NotAccepted(Reason.BAD_IMPORT, f"Modules import each other: {' → '.join(error.args[1])}.") from None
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


def _errors(result: Completed, path: str) -> str:
    """Lean's errors with their places. This is the submitter's output: it is shown, and no verdict rests on it."""
    errors = []
    for line in result.stdout.split("\n"):
        try:
            message = json.loads(line)
            if message["severity"] == "error":
                errors.append(f"{path}:{message['pos']['line']}:{message['pos']['column']}: error: {message['data']}")
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
    text = "\n".join(errors) or f"{path}: Lean ended with status {result.status}. {result.stderr.strip()}"
    text = text.encode(errors="replace").decode().strip()
    return text if len(text) <= _MAX_MESSAGE else f"{text[:_MAX_MESSAGE]}\n[more errors follow]"
