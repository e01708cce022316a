"""What the benchmarks share. They use the tests' scripted server, and never a real key."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "OPENAI_", "COMPATIBLE_")):
        del os.environ[name]
os.environ |= {
    "ANTHROPIC_API_KEY": "dummy",
    "OPENAI_API_KEY": "dummy",
    "ERDOS_CERTIFY_WITH": "none",
}
os.environ["ERDOS_LEAN_RELEASES"] = "none"

import helpers
import outside
import records
import scripted

__all__ = [
    "folder",
    "helpers",
    "memory_of_tree",
    "outside",
    "processes_under",
    "records",
    "scripted",
    "seconds_for",
    "table",
    "watch",
]


@contextmanager
def folder():
    with tempfile.TemporaryDirectory(prefix="erdos-benchmark-") as name:
        yield Path(name)


def seconds_for(command, **options):
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started


def processes_under(process):
    """Return the folders in /proc of a process and all below it."""
    folders = [Path(f"/proc/{process}")]
    for each in folders:
        with suppress(OSError):
            for children in each.glob("task/*/children"):
                folders += [Path(f"/proc/{child}") for child in children.read_text().split()]
    return folders


def memory_of_tree(process, *, alone=False):
    """Proportional set size of a process and all below it, in MB: shared pages count once, and mapped files count."""
    total = 0
    for each in [Path(f"/proc/{process}")] if alone else processes_under(process):
        with suppress(OSError, IndexError):
            total += int((each / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total / 1024


def watch(command, pause, **options):
    """Its seconds and its peak memory, which is sampled after each `pause`."""
    started = time.perf_counter()
    peak = 0
    with tempfile.TemporaryFile("w+", errors="replace") as said:
        process = subprocess.Popen(command, stdout=said, stderr=said, **options)
        while process.poll() is None:
            peak = max(peak, memory_of_tree(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(pause)
        if process.returncode:
            said.seek(0)
            sys.exit(f"{command} failed:\n{said.read()[-3000:]}")
    return time.perf_counter() - started, peak


def table(*rows):
    for row in rows:
        print(
            "| "
            + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
            + " |",
            flush=True,
        )
