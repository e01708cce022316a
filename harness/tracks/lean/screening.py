"""Looking for misformalized statements. Everything here is a warning for a person: nothing is dropped."""

import json
import re
from contextlib import suppress
from pathlib import Path

from harness.files import cache_folder, digest, replace_file
from harness.lean.checker import Challenge, Checker
from harness.lean.source import read_header
from harness.records.problem import Problem
from harness.tracks.lean import baseline
from harness.tracks.lean.scratch import run_lean
from harness.tracks.lean.starter import Starter

_SECONDS = 120
_LOOKS = """
run_meta Screen.run ``{theorem} [{names}]
set_option maxHeartbeats 20000
theorem vacuous : hypotheses_fail% {statement} := by intros; first | omega | (simp_all; done) | grind
#print axioms vacuous
"""


async def screen(checker: Checker, challenge: Challenge, problem: Problem) -> dict[str, str]:
    """Return warnings by kind. What Lean found is kept in the cache, so a second look is free."""
    library = Path(__file__).with_name("Screen.lean").read_text(encoding="utf-8")
    file = cache_folder() / "screened" / digest([challenge.folder.name, challenge.digest, library])[:32]
    found: dict[str, str] | None = None
    with suppress(OSError, ValueError):
        found = json.loads(file.read_bytes())
    if found is None:
        async with checker.slots:
            found = await _examine(checker, Starter(challenge), library)
        if "incomplete" not in found:
            replace_file(file, json.dumps(found).encode())
    expected = {True: "trivially_true", False: "trivially_false"}.get(problem.private.get("truth"))  # type: ignore[arg-type]
    if problem.labels.get("band") and expected:  # A calibration statement may well be easy.
        found.pop(expected, None)
    if problem.labels.get("confirmed") == "no":
        found["unconfirmed"] = "Lean has not confirmed that this imported statement is the original's."
    return found


async def _examine(checker: Checker, starter: Starter, library: str) -> dict[str, str]:
    async def lean(text: str, seconds: float) -> str:
        return await run_lean(checker, starter.challenge, text, seconds)

    theorem = starter.theorem
    found = {"incomplete": "Lean could not look through its terms."}
    names = ", ".join(f"``{name}" for name in theorem.definitions)
    looks = _LOOKS.format(theorem=theorem.name, names=names, statement=starter.statement(True))
    text = _importing_lean(starter.header) + library + looks
    for message in baseline.messages(await lean(text, _SECONDS)):
        if message == "screened":
            del found["incomplete"]
        elif message.startswith("screen "):
            _, kind, warning = message.split(" ", 2)
            found.setdefault(kind, warning[:400])
        elif message.startswith("'vacuous' ") and "sorryAx" not in message:
            found["contradictory_hypotheses"] = "Its hypotheses contradict each other, so it holds for no reason."
    source, environment = starter.challenge.sources.text, checker.environment
    if "autoImplicit" in source or (environment.project and environment.options.get("autoImplicit") != "false"):
        strict = _without_auto_bound(source)
        unknown = [
            m for m in baseline.messages(await lean(strict, _SECONDS)) if m.lower().startswith("unknown identifier")
        ]
        if unknown:
            found["auto_bound"] = (
                f"A variable is bound only automatically, perhaps by a typo: {unknown[0].splitlines()[0]}."
            )
    if proof := await baseline.find(starter, lean):
        side = "false" if proof.refutes else "true"
        found[f"trivially_{side}"] = f"The baseline shows that it is {side}, by `{proof.script[:300]}`."
    return found


def _importing_lean(text: str) -> str:
    header = read_header(text)
    return f"{text[: header.end]}\n{('public meta ' if header.is_module else '')}import Lean\n{text[header.end :]}"


def _without_auto_bound(text: str) -> str:
    end = read_header(text).end
    body = re.sub(r"(set_option\s+(?:relaxedA|a)utoImplicit\s+)true", r"\1false", text[end:])
    return f"{text[:end]}\nset_option autoImplicit false\n{body}"
