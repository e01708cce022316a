"""Trying each further checker on a good proof and on a bad one, before anything rests on it."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.errors import SetupFault
from harness.lean.checker.challenge import challenge_sources
from harness.lean.checker.check import Checker
from harness.lean.checker.further import Case, Kernel
from harness.lean.checker.receipt import Opinion
from harness.lean.source import Sources

_STATEMENT = "theorem erdos_trial (a b : Nat) (h : a < b) : a + 1 ≤ b + b := "
_GOOD, _BAD = "by\n  have k : 0 < b := by omega\n  omega\n", "sorry\n"


@dataclass
class _OnTrial:
    """It stands where the kernel would, and notes how that judges both cases."""

    kernel: Kernel
    required: bool = False
    fault: str = field(default="The trial did not reach a further checker.", init=False)

    async def judge(self, case: Case) -> Opinion:
        good = await self.kernel.judge(case)
        spoiled = replace(case, submission=_solution(_BAD), closure=_with_a_bad_theorem(case.closure))
        who = f"{good.name} ({good.version})"
        if not good.accepted:
            how = "refuses" if good.accepted is False else "declines" if good.declined else "cannot be run on"
            self.fault = f"{who} {how} a proof that is known to be good. {good.message}"
        elif (await self.kernel.judge(spoiled)).accepted is not False:
            self.fault = f"{who} does not refuse a proof that is known to be bad."
        else:
            self.fault = ""
        return replace(good, accepted=True)


async def keep_sound_kernels(checker: Checker) -> list[str]:
    """Raise `SetupFault` if one that was named fails. Drop one that was only found, and return the warnings."""
    if not (trials := [_OnTrial(kernel) for kernel in checker.kernels]):
        return []
    challenge = (await checker.prepare(challenge_sources(_STATEMENT + _BAD), "trial")).targeting(None, "trial")
    patient = replace(checker.limits, seconds=max(checker.limits.seconds, 600))
    async with checker.slots:
        receipt = await replace(checker, kernels=trials, limits=patient).check(
            challenge, _solution(_GOOD), certify=True
        )
    if not receipt.certified:
        raise SetupFault(f"The further checkers could not be tried. {receipt.message}")
    if fault := next((trial.fault for trial in trials if trial.fault and trial.kernel.required), None):
        raise SetupFault(fault)
    checker.kernels = [trial.kernel for trial in trials if not trial.fault]
    return [f"a checker that was found here is not used: {trial.fault}" for trial in trials if trial.fault]


def _solution(proof: str) -> Sources:
    return Sources("Solution", {"Solution.lean": _STATEMENT + proof})


def _with_a_bad_theorem(closure: Path) -> Path:
    """Add a theorem whose proof is its own statement. The export stays well formed, so only checking can refuse it."""
    text = closure.read_text(encoding="utf-8")
    lines = [json.loads(line) for line in text.split("\n") if line]
    theorem, name = [line["thm"] for line in lines if "thm" in line][-1], 1 + sum("in" in line for line in lines)
    added = [
        {"in": name, "str": {"pre": 0, "str": "erdos_bad"}},
        {"thm": theorem | {"name": name, "all": [name], "value": theorem["type"]}},
    ]
    spoiled = closure.with_name("spoiled.ndjson")
    spoiled.write_text(text + "".join(f"{json.dumps(line, separators=(',', ':'))}\n" for line in added), "utf-8")
    return spoiled
