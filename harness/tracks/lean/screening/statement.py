"""Looking for misformalized statements. Everything here is a warning for a person: nothing is dropped."""

import re

from harness.cache import read_value, trim, write_value
from harness.files import cache_folder, digest
from harness.lean.checker import Challenge, Pipeline
from harness.lean.source.scanner import read_header
from harness.lean.starter import Starter
from harness.lean.tools import lean_string, messages, proved_in, tool_command, tool_header_over
from harness.problems.drafts import Agreement
from harness.records.problem import Problem
from harness.tracks.lean import baseline
from harness.tracks.lean.scratch import run_unwatched

_SECONDS = 120
_REVISION = 5
"""A change to what is looked for needs a new number, or what was found earlier would stand."""
_LOOKS = """set_option maxHeartbeats 20000
theorem erdos_vacuous : erdos_hypotheses_fail% {target} := by {script}
#print axioms erdos_vacuous
"""
_AT_RANDOM = "example : erdos_statement% {target} := by {unfold}plausible\n"


async def screen(pipeline: Pipeline, challenge: Challenge, problem: Problem) -> dict[str, str]:
    """Return warnings by kind. What Lean found is kept in the cache, so a second look is free."""
    file = (
        cache_folder()
        / "screened"
        / digest([challenge.folder.name, challenge.digest, _REVISION])[:32]
    )
    found: dict[str, str] | None = read_value(file)
    if found is None:
        async with pipeline.watch(challenge).over(), pipeline.slots:
            found = await _examine(pipeline, Starter(challenge))
        if "incomplete" not in found:
            write_value(file, found)
            trim(file.parent)
    expected = {True: "trivially_true", False: "trivially_false"}.get(problem.private.get("truth"))  # type: ignore[arg-type]
    if problem.labels.get("band") and expected:  # A calibration statement may well be easy.
        found.pop(expected, None)
    if problem.labels.get("confirmed") == "no":
        found["unconfirmed"] = (
            "Lean has not confirmed that this imported statement is the original's."
        )
    if problem.labels.get("drafts") == Agreement.DISAGREE:
        found["drafts_disagree"] = "It was chosen from drafts that differ in meaning."
    return found


async def _examine(pipeline: Pipeline, starter: Starter) -> dict[str, str]:
    limits_met = []

    async def lean(text: str, seconds: float) -> str:
        result = await run_unwatched(pipeline, starter.challenge, text, seconds)
        if result.exceeded:
            limits_met.append(result.exceeded.replace("_", " "))
        return result.stdout

    seen = await baseline.first_look(starter, lean)
    looks = _looks(starter, seen)
    found = _warnings(looks, await lean(looks, _SECONDS))
    source = starter.challenge.sources.text
    environment = pipeline.environment
    if "autoImplicit" in source or (
        environment.project and environment.options.get("autoImplicit") != "false"
    ):
        strict = _without_auto_bound(source)
        unknown = [
            m
            for m in messages(await lean(strict, _SECONDS))
            if m.lower().startswith("unknown identifier")
        ]
        if unknown:
            found["auto_bound"] = (
                f"A variable is bound only automatically, perhaps by a typo: {unknown[0].splitlines()[0]}."
            )
    proof = await baseline.find(starter, seen, lean)
    if proof and proof.case:
        found["trivially_false"] = f"It fails at {proof.case}."
    elif proof:
        side = "false" if proof.refutes else "true"
        found[f"trivially_{side}"] = (
            f"The baseline shows that it is {side}, by `{proof.script[:300]}`."
        )
    elif limits_met:
        found.setdefault("incomplete", f"Lean met its {limits_met[0]}, so not every try was made.")
    return found


def _looks(starter: Starter, seen: baseline.FirstLook) -> str:
    theorem = starter.theorem
    target = lean_string(starter.theorem.name)
    nameable = [
        name for name in theorem.definitions if name not in starter.challenge.private_definitions
    ]
    text = tool_header_over("Screen", starter.challenge.sources)
    text += tool_command("screen", {"target": theorem.name, "definitions": theorem.definitions})
    if not theorem.holes:
        text += _LOOKS.format(
            target=target, script=baseline.first_of(baseline.closers(nameable, seen))
        )
    if not theorem.holes and "plausible" in seen.tactics:
        unfold = f"(try simp only [{', '.join(nameable)}]); " if nameable else ""
        text += _AT_RANDOM.format(target=target, unfold=unfold)
    return text


def _warnings(looks: str, output: str) -> dict[str, str]:
    why = next(iter(messages(output, "error")), "It met a limit.")
    found = {"incomplete": f"Lean could not look through its terms: {why[:400]}"}
    for message in messages(output):
        if message == "screened":
            del found["incomplete"]
        elif message.startswith("screen "):
            _, kind, warning = message.split(" ", 2)
            found.setdefault(kind, warning[:400])
        elif case := re.search(r"(?s)Found a counter-example!(.*?)\(\d+ shrinks\)", message):
            found["counterexample"] = (
                f"Random testing finds that it fails: {' '.join(case[1].split())[:400]}"
            )
    if "erdos_vacuous" in proved_in(looks, output):
        found["contradictory_hypotheses"] = (
            "Its hypotheses contradict each other, so it holds for no reason."
        )
    return found


def _without_auto_bound(text: str) -> str:
    end = read_header(text).end
    body = re.sub(r"(set_option\s+(?:relaxedA|a)utoImplicit\s+)true", r"\1false", text[end:])
    return f"{text[:end]}\nset_option autoImplicit false\n{body}"
