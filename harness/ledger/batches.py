"""Batches on the ledger. A reservation joins exactly one, and each try at sending it is written down first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from harness.files import canonical
from harness.ledger.chain import Chain
from harness.ledger.events import Event, now_ms
from harness.ledger.journal import HELD, OPEN, UNCONFIRMED
from harness.ledger.store import Ledger
from harness.ledger.tables import attempts, campaigns, events, reservations
from harness.runners import this_runner

_IS_WAITING = reservations.c.state.not_in([OPEN, UNCONFIRMED])
_STEPS = ("batch_sending", "batch_sent", "batch_unsent")


@dataclass(frozen=True)
class Waiting:
    attempt: str
    call: int
    model: str
    batch: int | None
    """The `seq` of the event that planned it."""


def waiting_calls(ledger: Ledger, campaign: str) -> list[Waiting]:
    query = select(reservations.c.attempt, reservations.c.call, attempts.c.model, reservations.c.state)
    query = query.join(attempts, attempts.c.id == reservations.c.attempt)
    rows = ledger.rows(query.where(attempts.c.campaign == campaign, _IS_WAITING).order_by(attempts.c.number))
    return [Waiting(a, call, model, None if state == HELD else int(state.split()[1])) for a, call, model, state in rows]


def waiting_call(ledger: Ledger, attempt: str) -> Event | None:
    """The attempt's reservation for a batch, if it has one."""
    rows = ledger.rows(select(reservations.c.call).where(reservations.c.attempt == attempt, _IS_WAITING))
    return next((ledger.event(attempt, call) for (call,) in rows), None)


def plan_batch(ledger: Ledger, campaign: str, model: str, calls: Sequence[Waiting]) -> None:
    """Of those that no other runner has put in a batch meanwhile."""

    def change(connection: Connection) -> None:
        chain, columns, taken = Chain(connection, campaigns, campaign), reservations.c, []
        for each in calls:
            mine = (columns.attempt == each.attempt, columns.call == each.call, columns.state == HELD)
            if connection.execute(reservations.update().where(*mine).values(state=f"batch {chain.length}")).rowcount:
                taken.append([each.attempt, each.call])
        if taken:
            chain.append("batch_planned", {"model": model, "size": len(taken)}, {"calls": canonical(taken)})
            chain.save()

    ledger.database.write(change)


@dataclass(frozen=True)
class Batch:
    ledger: Ledger
    planned: Event

    @property
    def token(self) -> str:
        return self.planned.hash[:24]

    def calls(self) -> list[tuple[str, int]]:
        return [(attempt, call) for attempt, call in json.loads(self.ledger.blob(self.planned.blobs["calls"]))]

    def last_step(self) -> Event:
        """`batch_sending` leaves it open whether the provider has it. `batch_unsent` says that it does not."""
        steps = self.ledger.events(self.planned.chain, _STEPS, start=self.planned.seq)
        return [self.planned, *(step for step in steps if step.data["batch"] == self.planned.seq)][-1]

    def record(self, kind: str, **data: str) -> None:
        """A provider's error can quote a hidden problem, so it is withheld."""
        self.ledger.record(self.planned.chain, kind, {"batch": self.planned.seq, **data}, is_secret=True)

    def take_the_sending(self, after: Event, seconds: float) -> bool:
        """The right to send it for so long, unless another runner has taken a step since `after`."""

        def change(connection: Connection) -> bool:
            chain = Chain(connection, campaigns, self.planned.chain)
            since = (events.c.chain == chain.row.id, events.c.seq > after.seq, events.c.kind.in_(_STEPS))
            steps = connection.scalars(select(events.c.data).where(*since))
            if any(json.loads(data)["batch"] == self.planned.seq for data in steps):
                return False
            until = now_ms() + int(1000 * seconds)
            chain.append("batch_sending", {"batch": self.planned.seq, "runner": this_runner(), "until": until})
            chain.save()
            return True

        return self.ledger.database.write(change)
