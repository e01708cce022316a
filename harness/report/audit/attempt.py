"""One attempt's row, from its events alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from harness.ledger import Event, Outcome
from harness.models import ModelSpec
from harness.models.usage import read_usage
from harness.report.rows import Row

Fault = Callable[[str], None]
_TIMES = ("wall_seconds", "working_seconds", "checker_seconds")


@dataclass
class Money:
    """Follows the reservations through an attempt, pricing each call again from its raw usage."""

    model: ModelSpec
    cap: Decimal
    fault: Fault
    settled: Decimal = Decimal(0)
    overrun: Decimal = Decimal(0)
    open: dict[int, Event] = field(default_factory=dict)
    unconfirmed: dict[int, Event] = field(default_factory=dict)
    _held: Decimal = Decimal(0)

    def follow(self, event: Event, late: Sequence[Event]) -> None:
        if event.kind == "reserved":
            self.open[event.seq] = event
            self._held += Decimal(event.data["usd"])
            self._check_reservation(event)
            # Late usage is written elsewhere, so it counts here from the time that it was written.
            for each in late:
                if each.at <= event.at and each.data["call"] in self.unconfirmed:
                    self.settle_late(each)
            if self.settled + self._held > self.cap + self.overrun:
                self.fault(f"event {event.seq} reserves past the cap of ${self.cap}")
        elif event.kind in ("settled", "released", "unconfirmed"):
            if (reservation := self.open.pop(event.data["call"], None)) is None:
                self.fault(f"event {event.seq} closes a call that is not open")
            elif event.kind != "settled" and event.data["usd"] != reservation.data["usd"]:
                self.fault(f"event {event.seq} closes a call with another amount than was reserved")
            elif event.kind == "released" and "reply" in event.blobs:
                self.fault(f"event {event.seq} takes a call that was answered for free")
            elif event.kind == "unconfirmed":
                self.unconfirmed[reservation.seq] = reservation
            else:
                self._close(reservation, event)

    def _check_reservation(self, event: Event) -> None:
        bound, output = event.data.get("input_bound", 0), event.data.get("max_output", 0)
        per_input, per_output = self.model.dearest_tokens(max(0, bound))
        if event.data["model"] != self.model.name:
            self.fault(f"event {event.seq} reserves for another model than the attempt's")
        if min(bound, output) < 0 or Decimal(event.data["usd"]) < per_input * bound + per_output * output:
            self.fault(f"event {event.seq} reserves ${event.data['usd']}, which is less than its call could cost")

    def settle_late(self, event: Event) -> None:
        self._close(self.unconfirmed.pop(event.data["call"]), event)

    def _close(self, reservation: Event, event: Event) -> None:
        reserved = Decimal(reservation.data["usd"])
        self._held -= reserved
        if event.kind == "released":
            return
        model = self.model
        usage = read_usage(model.api, event.data.get("usage"))
        cost = model.prices.cost(usage) if usage and model.prices else None if model.prices else Decimal(0)
        if cost != Decimal(event.data["usd"]):
            self.fault(f"call {reservation.seq} is recorded at ${event.data['usd']}, and its usage comes to ${cost}")
        self.settled += cost or 0
        if cost and cost > reserved:
            self.overrun += cost - reserved
            if "overrun" not in event.data:
                self.fault(f"call {reservation.seq} cost more than its reservation, and is not flagged")


def row_from_events(
    planned: Sequence[Any], attempt: str, events: Sequence[Event], money: Money, late: Sequence[Event]
) -> Row:
    for event in events:
        money.follow(event, late)
    for event in late:
        if event.data["call"] in money.unconfirmed:
            money.settle_late(event)
    endings = [event for event in events if event.kind == "ended"]
    if endings and (endings != list(events[-1:]) or money.open):
        money.fault("it goes on after it has ended")
    last = events[-1].data if events and events[-1].kind in ("ended", "paused") else {}
    outcome = last.get("outcome") or ("unfinished" if events else "not_started")
    if endings and last.get("outcome") not in tuple(Outcome):
        money.fault("it ended with no known outcome")
    if not endings and "outcome" in last:
        money.fault("it has an outcome, and never ended")
    if events and events[0].kind != "started":
        money.fault("it never started")
    flagged = any("overrun" in event.data for event in events)
    if flagged and endings and outcome != Outcome.OVERRUN:
        money.fault(f"it was billed past a reservation, yet ended as {outcome}")
    unconfirmed, reserved = (
        sum((Decimal(event.data["usd"]) for event in calls.values()), Decimal(0))
        for calls in (money.unconfirmed, money.open)
    )
    if not last.get("in_batch"):
        unconfirmed, reserved = unconfirmed + reserved, Decimal(0)
    facts = {key: value for key, value in last.items() if key not in _TIMES}
    wall, working, checker = (last.get(key, 0.0) if endings else 0.0 for key in _TIMES)
    return Row(
        attempt, planned[0], planned[1], outcome, money.settled, unconfirmed, reserved, wall, working, checker, facts
    )
