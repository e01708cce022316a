"""What people and judges have said of a campaign's responses, as a fold over its chain."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.graders.rubrics import Marks
from harness.ledger.registration import Registration


@dataclass
class Standing:
    graders: dict[str, Marks] = field(default_factory=dict)
    """The first two people to grade it, each with their latest marks."""
    adjudicated: Marks | None = None

    @property
    def is_disputed(self) -> bool:
        marks = list(self.graders.values())
        return len(marks) == 2 and marks[0] != marks[1]

    @property
    def final(self) -> Marks | None:
        if self.adjudicated or len(self.graders) < 2 or self.is_disputed:
            return self.adjudicated
        return next(iter(self.graders.values()))


def standings(registration: Registration, read: Callable[[str], Any]) -> dict[str, Standing]:
    found: dict[str, Standing] = defaultdict(Standing)
    for event in registration.of_kind("graded"):
        for attempt, marks in read(event.blobs["marks"]).items():
            standing, person = found[attempt], event.data["by"].casefold()
            if event.data["adjudicates"]:
                standing.adjudicated = marks
            elif person in standing.graders or len(standing.graders) < 2:
                standing.graders[person] = marks
    return found


def model_labels(registration: Registration, read: Callable[[str], Any]) -> dict[str, dict[str, Any]]:
    """Each attempt's latest label from a judge."""
    return {
        key: label for event in registration.of_kind("judged") for key, label in read(event.blobs["labels"]).items()
    }
