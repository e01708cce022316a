"""A certified `erdos check` of a long proof, beside its own `lake build` and Comparator.

A development is given as the folders of its sources and its root module. It must need no library but Lean's own.
The proof that is checked uses each of its theorems that rests on the standard axioms alone.
"""

import argparse
import json
import os
import shutil
import subprocess
from pathlib import Path

from common import folder, helpers, table, watch

from harness.files import write_files
from harness.lean.checker.external_kernels import NO_LANDRUN
from harness.records.outcomes import STANDARD_AXIOMS
from harness.toolbox import find_toolbox

CLAIM = "theorem foo : True := "
LINES_IN_A_LEMMA = 20
LEMMAS_IN_A_MODULE = 250
CHAINS = 4
USES_IN_A_THEOREM = 50
LIST_THEOREMS = """import Lean
import {root}
open Lean in
run_meta do
  let env ← getEnv
  for (module, data) in env.header.moduleNames.zip env.header.moduleData do
    unless module.getRoot == Name.getRoot `{root} do continue
    for info in data.constants do
      if (info matches .thmInfo _) && !info.name.isInternalDetail && !isReservedName env info.name then
        if (← collectAxioms info.name).all [``propext, ``Quot.sound, ``Classical.choice].contains then
          let levels := ", ".intercalate (info.levelParams.map fun _ => "1")
          IO.println s!"@{{info.name}}{{if levels.isEmpty then "" else ".{{" ++ levels ++ "}}"}}"
"""


def using(names):
    return "".join(f"have _ := {name}; " for name in names) + "trivial"


def using_all(name, names):
    """Return a theorem `name` that uses all of `names`, through smaller ones."""
    starts = range(0, len(names), USES_IN_A_THEOREM)
    groups = {f"{name}_{start}": names[start : start + USES_IN_A_THEOREM] for start in starts}
    text = "".join(f"theorem {group} : True := {using(used)}\n" for group, used in groups.items())
    return f"{text}theorem {name} : True := {using(groups)}\n"


def lemma(number):
    first = number * LINES_IN_A_LEMMA
    steps = range(first, first + LINES_IN_A_LEMMA - 2)
    body = "".join(f"  have h{n} := Nat.add_le_add_right h {n}\n" for n in steps)
    claim = f"theorem l{number} (a b : Nat) (h : a ≤ b) : a + {first} ≤ b + {first} :=\n"
    return f"{claim}{body}  h{first}\n"


def generated(lines):
    """Return a proof in chains of modules, each of which imports the one before it."""
    modules = lines // (LINES_IN_A_LEMMA * LEMMAS_IN_A_MODULE)
    files = {}
    for module in range(modules):
        numbers = range(module * LEMMAS_IN_A_MODULE, (module + 1) * LEMMAS_IN_A_MODULE)
        used = [f"@l{number}" for number in numbers]
        text = "".join(map(lemma, numbers))
        if module >= CHAINS:
            text = f"import Solution.P{module - CHAINS}\n{text}"
            used.append(f"p{module - CHAINS}")
        files[f"Solution/P{module}.lean"] = text + using_all(f"p{module}", used)
    last = range(modules)[-CHAINS:]
    imports = "".join(f"import Solution.P{module}\n" for module in last)
    files["Solution.lean"] = f"{imports}{CLAIM}{using(f'p{module}' for module in last)}\n"
    return files


def lay_out(project, libraries, lean_flags=()):
    config = {
        "challenge_module": "Challenge",
        "solution_module": "Solution",
        "theorem_names": ["foo"],
        "permitted_axioms": STANDARD_AXIOMS,
        "enable_nanoda": False,
    }
    names = dict.fromkeys(["Challenge", "Solution", *libraries])
    lakefile = f'name = "b"\nmoreLeanArgs = {json.dumps(lean_flags)}\n'
    files = {
        "Challenge.lean": f"{CLAIM}sorry\n",
        "config.json": json.dumps(config),
        "lakefile.toml": lakefile + "".join(f'[[lean_lib]]\nname = "{n}"\n' for n in names),
        "landrun": NO_LANDRUN,
    }
    write_files(project, files)
    (project / "landrun").chmod(0o755)


def build_a_development(project, options, here):
    """Copy it in, and write the proof that uses it. Return the seconds and memory of `lake build`."""
    for sources in options.sources:
        only_lean = shutil.ignore_patterns(
            ".*", "lakefile.*", "lake-manifest.json", "lean-toolchain"
        )
        shutil.copytree(sources, project, ignore=only_lean, dirs_exist_ok=True)
    lay_out(project, [file.stem for file in project.glob("*.lean")], options.lean_flag)
    seconds, memory = watch(["lake", "build", options.root], 0.5, **here)
    write_files(project, {"List.lean": LIST_THEOREMS.format(root=options.root)})
    listed = subprocess.check_output(["lake", "env", "lean", "List.lean"], text=True, **here)
    proof = using_all("foo", listed.splitlines())
    write_files(project, {"Solution.lean": f"import {options.root}\n{proof}"})
    return seconds + watch(["lake", "build", "Solution"], 0.5, **here)[0], memory


def measure(options, lines=None):
    with folder() as project:
        env = os.environ | {
            "PATH": f"{find_toolbox().root}/bin:{os.environ['PATH']}",
            "COMPARATOR_LANDRUN": str(project / "landrun"),
            "COMPARATOR_LEAN4EXPORT": options.lean4export,
        }
        here = {"cwd": project, "env": env}
        if lines:
            lay_out(project, [])
            write_files(project, generated(lines))
            lake, lake_memory = watch(["lake", "build", "Solution"], 0.5, **here)
        else:
            lake, lake_memory = build_a_development(project, options, here)
        check = [*helpers.COMMAND, "check", "--comparator", "config.json"]
        ours, our_memory = watch(check, 0.5, **here)
        row = [
            lines or options.root,
            lake,
            ours,
            ours / lake,
            round(lake_memory),
            round(our_memory),
        ]
        if options.comparator:
            # It finds the proof built, so the build's time is added to its own.
            command = ["lake", "env", options.comparator, "config.json"]
            seconds, memory = watch(command, 0.5, **here)
            row += [lake + seconds, (lake + seconds) / lake, round(memory)]
        table(row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--lines", type=int, nargs="*", default=[], help="generated proofs' lengths"
    )
    parser.add_argument("--sources", type=Path, nargs="*", help="a development's source folders")
    parser.add_argument("--root", help="the development's root module")
    parser.add_argument(
        "--lean-flag",
        action="append",
        default=[],
        help="a flag that it needs, as in --lean-flag=--tstack=400000",
    )
    parser.add_argument("--comparator", help="the path of a built comparator")
    parser.add_argument("--lean4export", default="lean4export", help="the path of its lean4export")
    arguments = parser.parse_args()
    ours = ["lake s", "check s", "check/lake", "lake MB", "check MB"]
    table(["work", *ours, "Comparator s", "Comparator/lake", "Comparator MB"])
    for length in arguments.lines:
        measure(arguments, length)
    if arguments.root:
        measure(arguments)
