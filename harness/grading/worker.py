"""Running readers of strangers' formulas in other processes, under limits on time and memory.

A job is a generator that yields ever better results. If a limit ends it, the last one stands.
"""

import importlib
import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from harness.cores import cores
from harness.errors import SetupFault

SECONDS = 30
"""Of processor time, so that a busy machine gives the same verdicts."""
MEMORY = 2 * 2**30

_SIGNALS_OF_LIMITS = (signal.SIGXCPU, signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT)
"""How a job ends when it runs out of time, stack or memory. Any other signal says nothing about the job."""
_READY = b"ready\n"
_DONE = b"done\n"
_idle: list["subprocess.Popen[bytes]"] = []
_slots = threading.Semaphore(cores())


def run_limited(job: Callable[..., Iterator[Any]], *arguments: Any) -> Any:
    """Return the job's last result, or None. Arguments and results are JSON values. Any thread may call this."""
    with _slots:
        worker = _take()
        result = None
        assert worker.stdin
        assert worker.stdout
        with suppress(OSError):
            worker.stdin.write(
                json.dumps([job.__module__, job.__name__, arguments]).encode() + b"\n"
            )
            worker.stdin.flush()
            while (line := worker.stdout.readline()).endswith(b"\n"):
                if line == _DONE:
                    _idle.append(worker)
                    return result
                result = json.loads(line)
        worker.communicate()  # Its output has closed, so it is ending.
        if worker.returncode < 0 and -worker.returncode not in _SIGNALS_OF_LIMITS:
            raise SetupFault("The grader was stopped from outside.")
        return result


def _take() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            pass
        return worker
    root = str(Path(__file__).parents[2])
    pipe = subprocess.PIPE
    start = f"import sys; sys.path.append({root!r}); from {__name__} import serve; serve()"
    env = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("PYTHON", "LD_", "HOME"))
    }
    worker = subprocess.Popen(
        [sys.executable, "-Pc", start], stdin=pipe, stdout=pipe, env=env, start_new_session=True
    )
    if not worker.stdout or worker.stdout.readline() != _READY:
        raise SetupFault("The grader's worker did not start. Is mpmath installed?")
    return worker


class OutOfTime(BaseException):
    """A part of a job has used up its time. This is not an `Exception`, because SymPy would catch that."""


@contextmanager
def at_most(seconds: float) -> Iterator[None]:
    """Let a job give up on a part of its work, and go on after it."""

    def stop(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGPROF, stop)
    with suppress(OutOfTime):
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


def serve() -> None:
    """Run jobs from standard input. The worker ends when its caller does, since its input then closes."""
    importlib.import_module("mpmath")
    sys.set_int_max_str_digits(0)
    with suppress(ValueError):  # macOS does not enforce it.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    out = sys.stdout.buffer
    out.write(_READY)
    out.flush()
    for line in sys.stdin.buffer:
        module, name, arguments = json.loads(line)
        hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + SECONDS, hard))
        with suppress(MemoryError, RecursionError):
            for result in getattr(importlib.import_module(module), name)(*arguments):
                out.write(json.dumps(result).encode() + b"\n")
                out.flush()
        out.write(_DONE)
        out.flush()
