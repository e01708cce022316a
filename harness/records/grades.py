"""What people and judges have said of a campaign's responses, as a fold over its chain."""

from collections import defaultdict
from dataclasses import dataclass, field

from harness.records.campaign_events import Graded, Judged
from harness.records.registration import Registration
from harness.records.rubrics import Marks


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


def standings(registration: Registration) -> dict[str, Standing]:
    found: dict[str, Standing] = defaultdict(Standing)
    for sheet in registration.bodies(Graded):
        for attempt, marks in registration.json(sheet.marks).items():
            standing, person = found[attempt], sheet.by.casefold()
            if sheet.adjudicates:
                standing.adjudicated = marks
            elif person in standing.graders or len(standing.graders) < 2:
                standing.graders[person] = marks
    return found


def model_labels(registration: Registration) -> dict[str, Marks]:
    """Return each attempt's latest label from a judge."""
    judged = registration.bodies(Judged)
    return {attempt: label for each in judged for attempt, label in registration.json(each.labels).items()}
