"""The two ways in which work on an attempt stops."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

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


class Cause(StrEnum):
    """Why an attempt is paused."""

    HALT = "halt"
    """Its runner must stop, or the whole campaign."""
    STOPPED = "stopped"
    """The user stopped this attempt alone."""
    CAMPAIGN_CAP = "campaign_cap"
    OUTAGE = "outage"
    """Calls keep failing in ways that may be billed."""
    REJECTED = "rejected"
    """The provider will not take its request."""
    ERROR = "error"
    """The harness met a bug of its own."""
    BATCH = "batch"
    BATCH_FAILED = "batch_failed"

    @property
    def is_fault(self) -> bool:
        return self in (Cause.OUTAGE, Cause.REJECTED, Cause.ERROR)


class Paused(Exception):
    """The attempt cannot go on now, through no fault of the model's. It keeps its place and can be resumed."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause
