"""Certified batches beside Lean's REPL, and our server beside Kimina's, on the same proofs.

There are two lists of rows: every proof once, with a new statement, and the shortest few with many samples each. The
samples of a statement are copies of its proof, whose result no side remembers.

Each side is started once, and has loaded the imports before it is timed. Our batch first checks every proof, so that
the cache holds a replay of the library's proofs that they use.
A figure is the elapsed time, times the number of cores, for each row.
Start Kimina's server on the same cores, with one REPL for each.
"""

import argparse
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from common import folder, helpers, table

# isort: split
import serving
from kimina import KiminaClient
from proof_files import environment_of, split, variables_for

from harness.cores import cores
from harness.files import json_lines
from harness.lean.source.scanner import read_header

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
PEERS = ("REPL", "Kimina's server")
OUR_BATCH = "erdos check --batch"
WARM_UP_ROWS = 8
TEMPLATES = (
    "(a b : Nat) (h : a + {n} < b) : 2 * a + {n} < 2 * b := by\n  omega",
    "(xs ys : List Nat) : (xs ++ {n} :: ys).reverse.length = ys.length + 1 + xs.length := by\n  simp\n  omega",
    "(a b : Int) : (a + {n} * b) * (a - {n} * b) = a * a - {n} * {n} * b * b := by\n  grind",
    ": ∀ a : Fin 12, (a.val * a.val + 4 * {n}) % 4 < 2 := by\n  decide",
    "(k : Nat) : ((List.range k).map fun _ => {n}).sum = k * {n} := by\n  induction k with\n  | zero => rfl\n"
    "  | succ k ih =>\n    simp only [List.range_succ, List.map_append, List.sum_append, ih]\n    simp\n    omega",
    "(m : Std.HashMap Nat Nat) : (m.insert {n} 1)[{n}]? = some 1 := by\n  simp",
)


def generated(count):
    return [
        f"import Std\n\ntheorem t{n} {TEMPLATES[n % len(TEMPLATES)].format(n=n + 2)}\n"
        for n in range(count)
    ]


def marked(proof, mark):
    """Return the proof with a comment that makes its statement new to us."""
    end = read_header(proof).end
    return f"{proof[:end]}\n-- {mark}\n{proof[end:]}"


@contextmanager
def our_batch(project_flags):
    """Like each side, this yields a function that checks proofs and returns how many were accepted."""
    command = [*helpers.COMMAND, "check", "--batch", "/dev/stdin", "--json", *project_flags]
    with subprocess.Popen(command, **PIPES) as process, ThreadPoolExecutor() as threads:

        def send(rows):
            process.stdin.write(json_lines(rows))
            process.stdin.flush()

        def check(proofs):
            rows = [
                {"statement": f"{start}:= sorry\n", "proof": start + rest, "theorem": name}
                for name, start, rest in map(split, proofs)
            ]
            threads.submit(send, rows)
            receipts = [json.loads(process.stdout.readline()) for _ in rows]
            return sum(each["verdict"] == "proved" and each["certified"] for each in receipts)

        yield check
        process.communicate()


def through_kiminas_client(address, proofs):
    client = KiminaClient(api_url=address, api_key="dummy", http_timeout=3600, n_retries=1)
    results = client.check(proofs, timeout=600, show_progress=False).results
    return sum(each.analyze().status == "valid" for each in results)


@contextmanager
def our_server(project_flags):
    with folder() as place, helpers.Lab(place) as lab:
        site = serving.start(lab, "--allow-statements", "--max-rate=1000000", *project_flags)
        yield partial(through_kiminas_client, str(site.base_url))


def ask(repl, request):
    repl.stdin.write(json.dumps(request, ensure_ascii=False) + "\n\n")
    repl.stdin.flush()
    lines = []
    while (line := repl.stdout.readline()).strip():
        lines.append(line)
    return json.loads("".join(lines))


@contextmanager
def repls(program, project, header):
    """Each core has a REPL, and a proof goes to the first that is free."""
    variables = variables_for(environment_of(project))
    idle = SimpleQueue()

    def is_accepted(proof):
        repl = idle.get()
        try:
            answer = ask(repl, {"cmd": proof[read_header(proof).end :], "env": 0})
        finally:
            idle.put(repl)
        has_errors = any(each["severity"] == "error" for each in answer.get("messages", ()))
        return "env" in answer and not has_errors and not answer.get("sorries")

    with ExitStack() as stack:
        for _ in range(cores()):
            repl = stack.enter_context(subprocess.Popen([program], env=variables, **PIPES))
            ask(repl, {"cmd": header})
            idle.put(repl)
        threads = stack.enter_context(ThreadPoolExecutor(cores()))
        yield lambda proofs: sum(threads.map(is_accepted, proofs))


@contextmanager
def kiminas_server(address):
    yield partial(through_kiminas_client, address)


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "proofs",
        type=Path,
        nargs="?",
        help="a folder of .lean files with the same imports, each a proof of its last theorem",
    )
    parser.add_argument(
        "--project", type=lambda path: str(Path(path).resolve()), help="their built Lake project"
    )
    parser.add_argument("--expose", help="its own module that they import, such as Mathlib")
    parser.add_argument("--repl", help="the path of a built leanprover-community/repl")
    parser.add_argument("--kimina", metavar="ADDRESS", help="a running Kimina server, with no key")
    parser.add_argument("--rows", type=int, default=48, help="how many proofs to generate")
    parser.add_argument("--sampled", type=int, default=6, help="how many statements get samples")
    parser.add_argument("--samples", type=int, default=32, help="how many each of them gets")
    return parser.parse_args()


def main():
    options = read_options()
    os.environ["no_proxy"] = "127.0.0.1,localhost"
    if options.proofs:
        proofs = [path.read_text() for path in sorted(options.proofs.glob("*.lean"))]
    else:
        proofs = generated(options.rows)
    if not proofs:
        raise SystemExit("There are no proofs to check.")
    lists = {
        "every statement new": [marked(proof, "new") for proof in proofs],
        f"{options.samples} samples each": [
            marked(proof, "sampled")
            for proof in sorted(proofs, key=len)[: options.sampled]
            for _ in range(options.samples)
        ],
    }
    project_flags = ["--project", options.project] if options.project else []
    if options.expose:
        project_flags += ["--expose", options.expose]
    sides = {}
    if options.repl:
        header = proofs[0][: read_header(proofs[0]).end]
        sides["REPL"] = repls(options.repl, options.project, header)
    if options.kimina:
        sides["Kimina's server"] = kiminas_server(options.kimina)
    sides[OUR_BATCH] = our_batch(project_flags)
    if options.kimina:
        sides["erdos serve"] = our_server(project_flags)

    peers = [name for name in PEERS if name in sides]
    table(["side", "list", "rows", "accepted", "core-s a row", *(f"÷ {peer}" for peer in peers)])
    cost = {}
    for side, starting in sides.items():
        with starting as check:
            check(proofs if side == OUR_BATCH else proofs[:WARM_UP_ROWS])
            for name, rows in lists.items():
                started = time.perf_counter()
                accepted = check(rows)
                cost[side, name] = (time.perf_counter() - started) * cores() / len(rows)
                ratios = [
                    cost[side, name] / cost[peer, name] if (peer, name) in cost else ""
                    for peer in peers
                ]
                table([side, name, len(rows), accepted, f"{cost[side, name]:.3f}", *ratios])


main()
