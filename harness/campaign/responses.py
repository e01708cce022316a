"""A campaign's stored responses, with the problems that they answer."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.ledger import AttemptRecord, Event, Ledger, Outcome
from harness.ledger.registration import Registration
from harness.problems.problem import Problem
from harness.tracks.answers import answer_of
from harness.tracks.registered import registered_problems


@dataclass(frozen=True)
class Response:
    attempt: AttemptRecord
    problem: Problem
    event: Event
    texts: dict[str, str]


class Responses:
    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger, self.registration = ledger, Registration.read(ledger, name)
        self.track: str = self.registration.settings["set"]["track"]

    def json(self, key: str) -> Any:
        return json.loads(self.ledger.blob(key))

    def __iter__(self) -> Iterator[Response]:
        attempts = self.ledger.attempts(self.registration.name)
        problems = registered_problems(self.ledger, self.registration) if attempts else ()
        by_id = {problem.id: problem for problem in problems}
        for attempt in attempts:
            if attempt.outcome and (answer := answer_of(self.ledger, attempt.id)):
                yield Response(attempt, by_id[attempt.problem], *answer)

    def to_be_graded(self) -> list[Response]:
        """By people or a judge: what no program has marked, and the summaries of failed attempts in Lean."""
        return [each for each in self if each.attempt.outcome == Outcome.ANSWERED or "lemmas" in each.attempt.summary]


def reference_of(problem: Problem) -> dict[str, str]:
    """What a grader may see and a contestant may not."""
    notes: dict[str, str] = problem.private.get("notes", {})
    return notes
