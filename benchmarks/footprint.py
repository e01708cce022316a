"""Time, memory and mappings of each kind of work over a library, beside a cold `lean` on the same proof.

Each is run three times: to make whatever is kept, to be timed, and to be measured, since measuring slows it.
Memory is the peak proportional set size of all its processes. Mappings are the most that one process has.
"""

import argparse
import os
import threading
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from common import folder, helpers, memory_of_tree, processes_under, scripted, seconds_for, table
from proof_files import environment_of, split, variables_for

from harness.files import json_lines, write_files

ROWS = 40
ATTEMPTS = 8

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("project", type=lambda path: Path(path).resolve(), help="a built Lake project")
parser.add_argument("proof", type=Path, help="a whole proof of its last theorem")
options = parser.parse_args()
PROOF = options.proof.read_text()
NAME, START, _ = split(PROOF)
STATEMENT = f"{START}:= sorry\n"
LOOKUPS = [
    scripted.call("lookup", name="gcd comm"),
    scripted.call("lookup", pattern="_ * (_ + _) = _"),
]


def most_mappings():
    counts = [0]
    for process in processes_under(os.getpid()):
        with suppress(OSError):
            counts.append((process / "maps").read_bytes().count(b"\n"))
    return max(counts)


def peaks_during(work):
    """Return the most megabytes, beyond this script's own, and the most mappings."""
    worker = threading.Thread(target=work)
    worker.start()
    memory = mappings = 0
    while worker.is_alive():
        started = time.perf_counter()
        own = memory_of_tree(os.getpid(), alone=True)
        memory = max(memory, memory_of_tree(os.getpid()) - own)
        mappings = max(mappings, most_mappings())
        # Reading a process's mappings holds it up, so most of the time is left to the work.
        time.sleep(max(0.05, 4 * (time.perf_counter() - started)))
    return round(memory), mappings


def attempts(count, turns):
    """Return the campaign's seconds, and those of each of the steps if there is one attempt."""
    stamps = []

    def script(seen):
        stamps.append(time.perf_counter())
        return scripted.in_order(*turns, scripted.write(PROOF), scripted.call("submit"))(seen)

    with folder() as place, helpers.Lab(place) as lab, scripted.Server(script) as server:
        arguments = [lab.file("Problem.lean", STATEMENT), f"--project={options.project}"]
        arguments += [f"--attempts={count}", "--name=test", "--yes", "--no-screen"]
        lab.start("run", *arguments, *server.arguments()).wait()
        assert lab.report()["models"][0]["outcomes"] == {"proved": count}
    return time.perf_counter() - stamps[0], [after - before for before, after in pairwise(stamps)]


def main(place):
    row = {"statement": STATEMENT, "proof": PROOF, "theorem": NAME}
    files = {"Problem.lean": STATEMENT, "Solution.lean": PROOF}
    write_files(place, files | {"rows.jsonl": json_lines([row] * ROWS)})
    check = [*helpers.COMMAND, "check", f"--project={options.project}"]
    variables = variables_for(environment_of(str(options.project)))
    using_lean = [*LOOKUPS, scripted.write(PROOF), scripted.bash("lean Solution.lean")]

    def run(*command, **more):
        return seconds_for(command, cwd=place, **more)

    works = {
        "A cold `lean`": lambda: run("lean", "Solution.lean", env=variables),
        "A certified check": lambda: run(*check, *files),
        f"A row of a batch of {ROWS}": lambda: run(*check, "--batch=rows.jsonl") / ROWS,
        "The first `lookup` of an attempt": lambda: attempts(1, LOOKUPS)[1][0],
        "One attempt": lambda: attempts(1, using_lean)[0],
        f"{ATTEMPTS} attempts at once": lambda: attempts(ATTEMPTS, using_lean)[0],
    }
    table(["Work", "Seconds", "÷ cold `lean`", "MB", "Mappings"])
    cold = None
    for name, work in works.items():
        work()
        seconds = work()
        cold = cold or seconds
        table([name, seconds, seconds / cold, *peaks_during(work)])


with folder() as scratch:
    main(scratch)
