"""Checking a late edit in a long file through the agent's `lean` tool, beside a cold `lean` in the same sandbox."""

import itertools
import statistics
import time

from common import folder, helpers, scripted, table

LEMMAS, EDITS = 400, 5
LONG = "".join(
    f"theorem l{n} (a b : Nat) (h : a + {n} ≤ b) : a < b + 1 ∧ b - a ≥ {n} := by omega\n" for n in range(LEMMAS)
)
steps = [scripted.write(f"import Challenge\n{LONG}example : 0 = 0 := rfl\n"), scripted.call("lean", action="check")]
for n in range(EDITS):
    edit = scripted.call(
        "edit", action="replace", path="Solution.lean", old=f": {n} = {n} :", text=f": {n + 1} = {n + 1} :"
    )
    steps += [edit, scripted.call("lean", action="check")]
steps += [scripted.bash("lean Solution.lean"), scripted.bash("rm Solution.lean")]
stamps = []


def script(seen):
    stamps.append(time.perf_counter())
    return scripted.in_order(*steps)(seen)


with folder() as place, helpers.Lab(place) as lab, scripted.Server(script) as server:
    lab.run(server)
    assert set(server.seen[-1].results[1:-2:2]) == {"No errors and no warnings."}
took = [after - before for before, after in itertools.pairwise(stamps[: len(steps) + 1])]
warm, cold = statistics.median(took[3:-2:2]), took[-2]
table(["lines", "cold lean s", "late edit s", "cold/edit"], [LEMMAS, cold, warm, cold / warm])
