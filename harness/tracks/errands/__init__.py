"""Work that a model does for us rather than as a contestant: judging, drafting and verifying.

An errand is a campaign like any other, so it is capped, metered, resumable and on the record under its own name. Its
problems are all hidden, since they hold responses and private solutions.
"""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from harness.agent.attempt import Attempt
from harness.agent.prompts import LOOP_PROMPTS
from harness.budget import Ending
from harness.files import canonical
from harness.ledger import Ledger, Outcome
from harness.problems.problem import HIDDEN, Problem, ProblemSet
from harness.tracks import Work
from harness.tracks.errands.consulting import Consultation
from harness.tracks.errands.prompts import ERRAND_PROMPTS
from harness.tracks.errands.routines import ROUTINES

Materials = dict[str, dict[str, Any]]
"""What the model is shown, by problem."""
Results = dict[str, dict[str, Any]]
"""By problem and then by model, for attempts that have ended. None stands for no usable reply."""


def errand_set(routine: str, materials: Materials) -> ProblemSet:
    problems = (
        Problem(id=name, statement=json.dumps(material, indent=1), split=HIDDEN, labels={"routine": routine})
        for name, material in materials.items()
    )
    return ProblemSet(routine, tuple(problems), "errand")


def results_of(ledger: Ledger, name: str) -> Results:
    results: Results = {}
    for attempt in ledger.attempts(name):
        if attempt.outcome:
            found = [
                json.loads(ledger.blob(event.blobs["result"])) for event in ledger.events(attempt.id, ["concluded"])
            ]
            results.setdefault(attempt.problem, {})[attempt.model] = found[-1] if found else None
    return results


def labels_of(ledger: Ledger, name: str) -> dict[str, dict[str, Any]]:
    """The usable results of an errand with one model."""
    return {key: label for key, by_model in results_of(ledger, name).items() for label in by_model.values() if label}


def objection_to(decisions: dict[str, Any], models: Sequence[str]) -> str | None:
    """None only if every one of `models` passed it."""
    for model in models:
        if not (decision := decisions.get(model)):
            return f"{model} gave no usable reply."
        if not decision["passes"]:
            return f"{model} did not pass it. {decision['reasoning'][:500]}".strip()
    return None


class ErrandTrack:
    def __init__(self) -> None:
        self.prompts = LOOP_PROMPTS | ERRAND_PROMPTS

    def fingerprint(self) -> dict[str, Any]:
        return {}

    async def prepare(self) -> list[str]:
        return []

    @asynccontextmanager
    async def work(self, attempt: Attempt) -> AsyncIterator[Work]:
        yield _Errand(attempt)


@dataclass
class _Errand:
    attempt: Attempt

    async def solve(self) -> Ending:
        problem = self.attempt.problem
        result = await ROUTINES[problem.labels["routine"]](Consultation(self.attempt, json.loads(problem.statement)))
        self.attempt.journal.append("concluded", {}, {"result": canonical(result)})
        return Ending(Outcome.ANSWERED)

    async def finish(self, ending: Ending) -> Ending:
        return ending
