"""The two ways in which work on an attempt stops: it ends, or it is paused."""

from dataclasses import dataclass, field

from harness.interfaces.messages import MAIN, Reply
from harness.records.attempt_events import Facts
from harness.records.outcomes import Cause, Outcome


@dataclass(frozen=True)
class Response:
    """The reply with which an agent answered its task."""

    reply: Reply
    thread: str = MAIN
    tool_output: str = ""
    """What the last tool call before it printed."""


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    message: str = ""
    facts: Facts = field(default_factory=Facts)
    response: Response | None = None

    @classmethod
    def answered(cls, response: Response) -> "Ending":
        return cls(Outcome.ANSWERED, response=response)


class Ended(Exception):
    """This is raised where a limit is met, however deep in helpers that is."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.ending = Ending(outcome, message)


class Paused(Exception):
    """The attempt cannot go on now, through no fault of the model's. It keeps its place and can be resumed."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause
