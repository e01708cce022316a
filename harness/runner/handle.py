"""An attempt that this process has leased, and the part of it that an agent is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from copy import copy
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

from harness.errors import BadInput
from harness.files import digest
from harness.interfaces.attempt import AttemptHandle, Endpoint, Generation, Remaining
from harness.interfaces.messages import MAIN, Reply, Request, clean
from harness.ledger import Journal
from harness.ledger.blobs import Blobs, Packed
from harness.metering.calls import Call
from harness.metering.clocks import Clocks
from harness.metering.meter import Meter
from harness.metering.shares import ThreadCosts
from harness.records.attempt_events import (
    AgentEvent,
    CallClosed,
    Delegated,
    Flagged,
    InThread,
    RequestRefused,
    Reserved,
)
from harness.records.events import Event, Wanted
from harness.records.human_help import starting_files_of
from harness.records.secrecy import shown_flag
from harness.runner.context import Context

_LEMMAS_NAMED = 10


class RunningAttempt:
    """This is the `Attempt` that a track sees. The runner also uses its journal and its meter."""

    def __init__(self, context: Context, journal: Journal) -> None:
        record = journal.record
        self.id = record.id
        self.budget = context.config.budget
        self.problem = context.problems[record.problem]
        self.model = context.models[record.model]
        self.prompts = context.components.prompts | context.registration.settings.prompts
        self.ledger = context.ledger
        self.journal = journal
        self.clocks = Clocks(self.budget, record, context.time)
        journal.times = self.clocks.times
        journal.activity = lambda: self.clocks.activity
        self._context = context
        self._parent = context.registration.settings.parent_of(record.id)

        def meter(for_helpers: bool) -> Meter | None:
            connection = context.connections.to(record.model, for_helpers=for_helpers)
            if connection is None:
                return None
            may_go_on = partial(self._may_go_on, context)
            return context.delivery.meter(
                self.ledger, journal, self.clocks, connection, may_go_on, is_for_helpers=for_helpers
            )

        self.meter = meter(for_helpers=False)
        self._helpers_meter = meter(for_helpers=True)
        self._meters = [each for each in (self.meter, self._helpers_meter) if each]
        self._thread_costs = ThreadCosts()

    def _may_go_on(self, context: Context) -> None:
        self.check_overrun()
        context.stops.raise_if_stopped(self.id)

    @property
    def is_calling(self) -> bool:
        return any(meter.in_flight.total() for meter in self._meters)

    @property
    def remaining(self) -> Remaining:
        usd = self.journal.record.cap - self.journal.spend.settled - self.journal.spend.unconfirmed
        return Remaining(max(Decimal(0), usd), self.clocks.working_left, self.clocks.wall_left)

    def share_left(self, delegated: Delegated) -> Decimal:
        costs = self._thread_costs
        costs.add(self.ledger.stored_events(self.id, Reserved, CallClosed, start=costs.next_seq))
        return max(Decimal(0), delegated.usd - costs.from_the_share[delegated.worker])

    async def generate(
        self,
        request: Request,
        *,
        thread: str = MAIN,
        purpose: str = "",
        context: Callable[[Reply], str | None] | None = None,
        by_a_helper: bool = False,
        share_left: Callable[[], Decimal] | None = None,
    ) -> Generation:
        meter = self._helpers_meter if by_a_helper and self._helpers_meter else self.meter
        if meter is None:
            raise BadInput(f"{self.model.name} has no model for its agent to call.")
        cache_key = digest([self.id, self.journal.record.began, thread])[:32]
        request = replace(request, cache_key=cache_key)
        return await meter.call(Call(request, thread, purpose, context, share_left=share_left))

    def endpoint(self) -> AbstractAsyncContextManager[Endpoint]:
        from harness.metering.proxy.conversations import Conversations

        # It is slow to import, and most agents do without it.
        from harness.metering.proxy.server import open_proxy

        calls = [event.body for event in self.events(Reserved) if event.body.request]
        stored = self.read(call.request for call in calls)
        conversations = Conversations((call.thread, stored[call.request]) for call in calls)
        return open_proxy(
            self._meters,
            self.clocks,
            conversations,
            lambda why: self.append(RequestRefused(), {"text": why.encode()}),
        )

    def wind_down(self, thread: str) -> bool:
        for meter in self._meters:
            meter.wound_down.add(thread)
        return any(meter.in_flight[thread] for meter in self._meters)

    def check_limits(self) -> None:
        self.check_overrun()
        if not self.clocks.has_stopped:
            self.clocks.check()

    def check_overrun(self) -> None:
        for meter in self._meters:
            meter.check_overrun()

    def history(self) -> Sequence[Event[InThread]]:
        return self.events(InThread)

    def earlier_history(self) -> Sequence[Event[InThread]]:
        if self._parent and self._parent.changes:
            return []  # A conversation is bound to its model, its prompts and its tools.
        return self.earlier_events(InThread)

    def for_helpers(self) -> AttemptHandle:
        return _AgentsHandle(self).for_helpers()

    def for_worker(self, delegated: Delegated) -> AttemptHandle:
        return _AgentsHandle(self).for_worker(delegated)

    def read(self, keys: Iterable[str]) -> Mapping[str, bytes]:
        return self.ledger.blobs(keys)

    def record(self, body: AgentEvent, blobs: Blobs) -> Event[Any]:
        return self.journal.append(body, blobs)

    def events(self, *kinds: type[Wanted]) -> list[Event[Wanted]]:
        return self.ledger.events(self.id, *kinds)

    def earlier_events(self, *kinds: type[Wanted]) -> list[Event[Wanted]]:
        if self._parent:
            return self.ledger.events(self._parent.attempt, *kinds)
        return []

    def starting_files(self) -> Mapping[str, bytes]:
        return starting_files_of(self._context.registration)

    def blob(self, key: str) -> bytes:
        return self.ledger.blob(key)

    def pack(self, content: bytes) -> Packed:
        return self.journal.pack(content)

    def append(self, body: Wanted, blobs: Blobs | None = None) -> Event[Wanted]:
        if isinstance(body, Flagged):
            return self._append_flag(body, blobs or {})
        return self.journal.append(body, blobs)

    def _append_flag(self, body: Wanted, blobs: Blobs) -> Event[Wanted]:
        """Record a flag together with the progress that shows it, and announce it."""
        progress = self.journal.progress
        reason = blobs.get("text")
        progress.flags += 1
        if isinstance(reason, bytes):
            progress.latest_flag = shown_flag(self.problem, reason.decode())
        event = self.journal.append(body, blobs)
        self._context.news.announce_new_flag(self.ledger.attempt(self.id))
        return event

    def note_lemmas(self, names: Sequence[str]) -> None:
        progress = self.journal.progress
        progress.lemmas = len(names)
        progress.latest_lemmas = [clean(name[:100]) for name in names[-_LEMMAS_NAMED:]]

    def hold_back(self, usd: Decimal) -> None:
        for meter in self._meters:
            meter.held_back = usd

    def for_the_agent(self) -> AttemptHandle:
        return _AgentsHandle(self)


class _AgentsHandle:
    """The restricted view of an attempt that its agent is given.

    An agent runs in this process, so this guards against its mistakes and not against its malice.
    """

    def __init__(self, attempt: RunningAttempt) -> None:
        self.id = attempt.id
        self.model = attempt.model
        self.budget = attempt.budget
        self.prompts = attempt.prompts
        self.clocks = attempt.clocks
        self.generate = partial(attempt.generate)
        self.check_limits = attempt.check_limits
        self.wind_down = attempt.wind_down
        self.endpoint = attempt.endpoint
        self._attempt = attempt
        self._readable: set[str] = set()
        self._share_left: Callable[[], Decimal] | None = None

    @property
    def remaining(self) -> Remaining:
        remaining = self._attempt.remaining
        if self._share_left:
            return replace(remaining, usd=min(remaining.usd, self._share_left()))
        return remaining

    def history(self) -> Sequence[Event[InThread]]:
        return self._allow_reading(self._attempt.history())

    def earlier_history(self) -> Sequence[Event[InThread]]:
        return self._allow_reading(self._attempt.earlier_history())

    def for_helpers(self) -> AttemptHandle:
        handle = copy(self)
        handle.model = self._attempt.model.helper or self.model
        handle.generate = partial(self._attempt.generate, by_a_helper=True)
        return handle

    def for_worker(self, delegated: Delegated) -> AttemptHandle:
        attempt = self._attempt
        handle = copy(self)
        models = {model.name: model for model in attempt.model.with_helper}
        handle.model = models[delegated.model]
        handle.budget = self.budget.model_copy(update={"max_usd": delegated.usd})
        handle._share_left = partial(attempt.share_left, delegated)
        handle.generate = partial(
            attempt.generate,
            by_a_helper=handle.model is not attempt.model,
            share_left=handle._share_left,
        )
        return handle

    def _allow_reading(self, events: Sequence[Event[InThread]]) -> Sequence[Event[InThread]]:
        self._readable.update(key for event in events for key in event.blobs.values())
        return events

    def read(self, keys: Iterable[str]) -> Mapping[str, bytes]:
        wanted = set(keys)
        if not wanted <= self._readable:
            raise ValueError("An agent may read only the blobs of its own conversations.")
        return self._attempt.read(wanted)

    def record(self, body: AgentEvent, blobs: Blobs) -> Event[Any]:
        if not isinstance(body, AgentEvent):
            raise TypeError(f"An agent cannot record an event of the kind {body.KIND!r}.")
        return self._attempt.record(body, blobs)
