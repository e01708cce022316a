"""A prover with no language model: Lean's automation, then a search for small counterexamples and witnesses.

It sees only the compiled statement, and its proofs go through the checker like anyone's.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle
from harness.interfaces.endings import Ending
from harness.records.outcomes import Outcome
from harness.tracks.lean.starter import Starter
from harness.tracks.lean.task import LeanTask, RunLean

_HEARTBEATS = 20_000
_SEARCH_SECONDS = 30
_TACTIC_SECONDS = 60


@dataclass(frozen=True)
class Found:
    refutes: bool
    script: str


class BaselineAgent:
    prompts: Mapping[str, str] = {}

    def fingerprint(self) -> Mapping[str, str]:
        return {}

    async def run(self, task: Task, attempt: AttemptHandle) -> Ending:
        if not isinstance(task, LeanTask):
            raise BadInput("The baseline only proves statements in Lean.")
        if solution := await solve(task.starter, task.run_lean):
            return await task.submit(solution)
        return Ending(Outcome.GAVE_UP, "No tactic and no small case settled it.")


async def solve(starter: Starter, run_lean: RunLean) -> str | None:
    """Return the text of a solution, if one is found."""
    found = await find(starter, run_lean)
    return starter.solved(found.refutes, found.script, _preamble(starter)) if found else None


async def find(starter: Starter, run_lean: RunLean) -> Found | None:
    return await _search(starter, run_lean) or await _first_that_works(starter, _portfolio(starter), run_lean)


def _preamble(starter: Starter) -> str:
    """This lets `decide` see through the problem's own predicates."""
    if not starter.theorem.predicates:
        return ""
    names = " ".join(starter.theorem.predicates)
    return f"set_option allowUnsafeReducibility true in\nattribute [local reducible] {names}\n\n"


def _portfolio(starter: Starter) -> list[Found]:
    names = ", ".join(starter.theorem.definitions)
    simp, grind = (f"simp_all [{names}]", f"grind [{names}]") if names else ("simp_all", "grind")
    unfold = f"(try simp only [{names}] at *); " if names else ""
    either = ["decide +kernel", f"intros; {unfold}omega", f"intros; {simp}; done", grind]
    induct = [f"intro n; induction n <;> {grind}", f"intro n; induction n <;> {simp} <;> omega", "intros; exact?"]
    return [Found(False, script) for script in either + induct] + [Found(True, script) for script in either]


async def _first_that_works(starter: Starter, tries: list[Found], run_lean: RunLean) -> Found | None:
    """All tries go in one file, since starting Lean costs more than most of them."""
    text = f"{starter.header}{_preamble(starter)}set_option maxHeartbeats {_HEARTBEATS}\n"
    for number, each in enumerate(tries):
        text += (
            f"{starter.declaration(each.refutes, f'try_{number}')} := by {each.script}\n#print axioms try_{number}\n"
        )
    said = messages(await run_lean(text, _TACTIC_SECONDS))
    for number, each in enumerate(tries):
        if any(line.startswith(f"'try_{number}' ") and "sorryAx" not in line for line in said):
            return each
    return None


async def _search(starter: Starter, run_lean: RunLean) -> Found | None:
    library = Path(__file__).with_name("Search.lean").read_text(encoding="utf-8")
    options = "set_option synthInstance.maxSize 2000\n"
    text = f"{starter.header}{library}\n{_preamble(starter)}{options}#eval Baseline.run ({starter.statement(True)})\n"
    for line in messages(await run_lean(text, _SEARCH_SECONDS)):
        if line.startswith("found "):
            _, holds, script = line.strip().split(" ", 2)
            return await _first_that_works(starter, [Found(holds == "false", script)], run_lean)
    return None


def messages(output: str) -> list[str]:
    """Return the texts in what `lean --json` printed."""
    texts = []
    for line in output.split("\n"):
        with suppress(ValueError, LookupError, TypeError):
            texts.append(str(json.loads(line)["data"]))
    return texts
