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

    models: dict[str, ModelSpec]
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
            # Late usage is written elsewhere, so it counts here from the time that it was written.
            for each in late:
                if each.at <= event.at and each.data["call"] in self.unconfirmed:
                    self.settle_late(each)
            if self.settled + self._held > self.cap + self.overrun:
                self.fault(f"event {event.seq} reserves past the cap of ${self.cap}")
        elif event.kind in ("settled", "released", "unconfirmed"):
            if (reservation := self.open.pop(event.data["call"], None)) is None:
                self.fault(f"event {event.seq} closes a call that is not open")
            elif event.kind == "unconfirmed":
                self.unconfirmed[reservation.seq] = reservation
            else:
                self._close(reservation, event)

    def settle_late(self, event: Event) -> None:
        self._close(self.unconfirmed.pop(event.data["call"]), event)

    def _close(self, reservation: Event, event: Event) -> None:
        reserved = Decimal(reservation.data["usd"])
        self._held -= reserved
        if event.kind == "released":
            return
        model = self.models[reservation.data["model"]]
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
