"""What the meter is given: a model's connection, and each call to make over it."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Protocol

from harness.interfaces.endings import Paused
from harness.interfaces.messages import (
    MAIN,
    Completion,
    Fault,
    ProviderFault,
    Reply,
    Request,
)
from harness.interfaces.provider import BatchResult, Client
from harness.ledger.blobs import Blobs
from harness.metering.bounds import fresh_bound
from harness.records.attempt_events import Reserved
from harness.records.events import Event
from harness.records.model import ModelSpec
from harness.records.outcomes import Cause

LEAST_ASSUMED_OUTPUT = 8192


@dataclass
class Connection:
    """A model's client, shared by all of its attempts in one process."""

    spec: ModelSpec
    client: Client
    slots: asyncio.Semaphore
    most_calls: int | None = None
    """The limit on open calls over all of the campaign's runners. `slots` only spares this one from asking in vain."""
    has_answered: bool = False
    """Until the model has answered, a dead address is more likely a mistake in the set-up than an outage."""
    from_batches: dict[tuple[str, int], BatchResult] = field(default_factory=dict)
    """Results that are not on the ledger yet, by attempt and call."""
    sent_in_batches: dict[tuple[str, int], int] = field(default_factory=dict)
    """When the batch of each of those calls was sent."""
    max_output: int = field(init=False)

    def __post_init__(self) -> None:
        self.max_output = self.spec.max_output

    def lowers_its_limit(self, fault: ProviderFault, refused: int) -> bool:
        """Halve an output limit that was only assumed, if the server may have refused it. Return whether it was."""
        has_a_smaller_window = (
            fault.kind is Fault.OVERFLOW and 0 < (fault.limit or 0) < self.spec.context_window
        )
        names_the_limit = fault.kind is Fault.REJECTED and re.search(
            r"(?i)max\w*[_ ]tokens", str(fault)
        )
        can_be_lowered = "max_output" in self.spec.assumed and refused > LEAST_ASSUMED_OUTPUT
        if not (fault.free and can_be_lowered and (has_a_smaller_window or names_the_limit)):
            return False
        self.max_output = min(self.max_output, max(LEAST_ASSUMED_OUTPUT, refused // 2))
        return True


class Relay(Protocol):
    """An outside agent's own request, which is sent in place of one of ours."""

    max_output: int | None
    long_cache: bool

    @property
    def can_be_tried(self) -> bool:
        """This is false once the agent has hung up, or has been given a part of a reply."""

    async def send(
        self, client: Client, spec: ModelSpec, limit: int, on_progress: Callable[[], None]
    ) -> Completion: ...

    def record(self, reserve: Callable[[Blobs], Event[Reserved] | None]) -> Event[Reserved] | None:
        """Have the request stored with its reservation, if one is made."""


class ModelUnavailable(Paused):
    """No attempt of this model can go on, as when its account is empty. Other models are not affected."""

    def __init__(self, message: str) -> None:
        super().__init__(Cause.HALT, message)


class HungUp(Exception):
    """The agent no longer waits for a call that has not been made yet."""


@dataclass(frozen=True)
class Call:
    request: Request
    thread: str = MAIN
    purpose: str = ""
    context: Callable[[Reply], str | None] | None = None
    """This may turn the reply into a context that replaces the conversation. Both are recorded in one transaction."""
    relay: Relay | None = None
    share_left: Callable[[], Decimal] | None = None
    """What its conversation may still spend, if that has a share of the cap."""

    @cached_property
    def input_bound(self) -> int:
        return self.request.input_bound or fresh_bound(self.request)
