"""The two ways in which work on an attempt stops."""

from dataclasses import dataclass, field
from typing import Any, Literal

from harness.ledger import Outcome


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    message: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    """Small values for reports, which read no transcript."""


class Ended(Exception):
    """Raised where a limit is met, however deep in helpers that is."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.ending = Ending(outcome, message)


class Paused(Exception):
    """The attempt cannot go on now, through no fault of the model's. It keeps its place and can be resumed."""

    def __init__(
        self, cause: Literal["halt", "campaign_cap", "outage", "rejected", "batch", "batch_failed"], message: str
    ) -> None:
        super().__init__(message)
        self.cause = cause
        """`halt` stops the whole campaign. `rejected` is a bad request to a model that has never answered."""
