"""All that a track is given in order to work on one attempt."""

from dataclasses import dataclass

from harness.budget import Budget, Clocks, Meter
from harness.ledger import Journal, Ledger
from harness.models import ModelSpec
from harness.problems.problem import Problem


@dataclass(frozen=True)
class Attempt:
    problem: Problem
    model: ModelSpec
    budget: Budget
    prompts: dict[str, str]
    """As frozen with the campaign."""
    ledger: Ledger
    journal: Journal
    clocks: Clocks
    meter: Meter | None
    """None for the baseline, which calls no model."""

    @property
    def id(self) -> str:
        return self.journal.record.id
