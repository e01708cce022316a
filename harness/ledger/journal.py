"""One runner's right to write one attempt. Every write checks the lease in its own transaction."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from sqlalchemy import Connection, bindparam, func, select

from harness.files import canonical
from harness.ledger.blobs import Blobs, Packed, pack
from harness.ledger.chain import Chain
from harness.ledger.database import Database
from harness.ledger.events import Event, now_ms
from harness.ledger.owners import is_held
from harness.ledger.records import AttemptRecord, CampaignRecord, Halt, Spend, money
from harness.ledger.tables import attempts, campaigns, reservations
from harness.ledger.withholding import shown_fields
from harness.runners import this_runner

T = TypeVar("T")

LEASE_SECONDS = 60.0
OPEN, HELD, UNCONFIRMED = "open", "held", "unconfirmed"
"""A reservation's states. One that is held for a batch outlives its runner, and later takes its batch's name."""

_THE_CALL = (reservations.c.attempt == bindparam("of")) & (reservations.c.call == bindparam("number"))
_FIND_CALL = select(reservations).where(_THE_CALL)
_MARK_CALL = reservations.update().where(_THE_CALL)
_DROP_CALL = reservations.delete().where(_THE_CALL)
_CALLS_IN_LANE = select(func.count()).where(reservations.c.lane == bindparam("lane"), reservations.c.state == OPEN)
_ADD_CALL = reservations.insert()


class LeaseLost(Exception):
    """Another runner has taken the attempt over."""


@dataclass(frozen=True)
class Times:
    began: int | None = None
    wall_seconds: float = 0
    working_seconds: float = 0
    checker_seconds: float = 0


@dataclass(frozen=True)
class Room:
    """What is spent and what may be, at the moment of a reservation."""

    attempt: Spend
    attempt_cap: Decimal
    campaign: Spend
    campaign_cap: Decimal | None
    halt: Halt | None = None

    @property
    def attempt_left(self) -> Decimal:
        return self.attempt_cap - self.attempt.total

    @property
    def left(self) -> Decimal:
        if self.campaign_cap is None:
            return self.attempt_left
        return min(self.attempt_left, self.campaign_cap - self.campaign.total)


class Journal:
    def __init__(
        self, database: Database, record: AttemptRecord, epoch: int, lease_seconds: float, is_secret: bool
    ) -> None:
        self.record = record
        """The attempt as it was when claimed."""
        self.spend = record.spend
        self.lease_seconds, self.is_secret = lease_seconds, is_secret
        self.times: Callable[[], Times] = lambda: Times(
            record.began, record.wall_seconds, record.working_seconds, record.checker_seconds
        )
        """Asked at every write, so that the clocks are as durable as the events."""
        self._database, self._epoch = database, epoch

    @classmethod
    def claim(
        cls, database: Database, attempt: str, lease_seconds: float, runner: dict[str, Any], is_secret: bool
    ) -> "Journal | None":
        """Take the lease, unless the attempt has ended or a live runner holds it."""

        def change(connection: Connection) -> Journal | None:
            campaign, chain = _lock_both(connection, attempt)
            if chain.row.outcome or is_held(chain.row.owner, chain.row.lease_until):
                return None
            give_up_calls(campaign, chain)
            chain.append("started", runner)
            epoch = chain.row.epoch + 1
            chain.save(owner=this_runner(), epoch=epoch, lease_until=now_ms() + int(1000 * lease_seconds), summary="{}")
            record = AttemptRecord.of(Chain(connection, attempts, attempt).row)
            return cls(database, record, epoch, lease_seconds, is_secret)

        return database.write(change)

    def pack(self, content: bytes) -> Packed:
        """Get a blob ready for `append`. Any thread may call this."""
        return pack(content, salted=self.is_secret)

    def append(self, kind: str, data: Mapping[str, Any], blobs: Blobs | None = None) -> Event:
        return self._write(lambda chain: chain.append(kind, data, blobs))

    def renew(self) -> None:
        self._write(lambda _: None)

    def reserve(
        self,
        decide: Callable[[Room], tuple[Decimal, dict[str, Any]] | None],
        provider: str = "",
        most_calls: int | None = None,
        state: str = OPEN,
    ) -> Event | None:
        """Reserve what `decide` asks for, in the transaction that showed it the room. `seq` names the call.

        Nothing is reserved while the campaign's runners together have `most_calls` open to `provider`.
        """
        lane = f"{self.record.campaign} {provider}"

        def change(connection: Connection) -> tuple[Event | None, Spend]:
            campaign, chain = _lock_both(connection, self.record.id, self.is_secret)
            self._fence(chain)
            whole = CampaignRecord.of(campaign.row)
            room = Room(chain.spend, Decimal(chain.row.cap), whole.spend, whole.cap, whole.halt)
            is_crowded = most_calls and connection.execute(_CALLS_IN_LANE, {"lane": lane}).scalar_one() >= most_calls
            if is_crowded or (wanted := decide(room)) is None:
                return None, chain.spend
            usd, data = wanted
            if not 0 <= usd <= room.left:
                raise ValueError(f"a reservation of {usd} does not fit in {room.left}")
            event = chain.append("reserved", data | {"usd": money(usd)})
            connection.execute(
                _ADD_CALL, {"attempt": event.chain, "call": event.seq, "usd": money(usd), "state": state, "lane": lane}
            )
            _move(campaign, chain, Spend(reserved=usd))
            self._save(chain)
            return event, chain.spend

        event, self.spend = self._database.write(change)
        return event

    def settle(self, call: int, usd: Decimal, data: Mapping[str, Any], blobs: Blobs | None = None) -> Event:
        """Replace a reservation by the true cost. Without the lease, the cost alone is recorded, as late usage."""
        data = {**data, "usd": money(usd)}
        try:
            return self._close(call, "settled", lambda _: Spend(settled=usd), data, blobs)
        except LeaseLost:
            shown = shown_fields(data) if self.is_secret else data
            self._database.write(lambda connection: _settle_late(connection, self.record.id, call, usd, shown))
            raise

    def release(self, call: int, why: str, data: Mapping[str, Any] | None = None) -> None:
        """The call certainly cost nothing."""
        self._close(call, "released", lambda _: Spend(), {**(data or {}), "why": why})

    def keep(self, call: int, why: str, data: Mapping[str, Any] | None = None, blobs: Blobs | None = None) -> Event:
        """The call's cost is unknown, so its whole reservation stays, as unconfirmed."""
        data = {**(data or {}), "why": why}
        return self._close(call, "unconfirmed", lambda reserved: Spend(unconfirmed=reserved), data, blobs)

    def end(self, outcome: str, summary: Mapping[str, Any]) -> None:
        self._leave("ended", {**summary, "outcome": outcome}, outcome)

    def pause(self, why: str, cause: str = "halt") -> None:
        """Give up the lease and leave the attempt to be resumed."""
        self._leave("paused", {"message": why, "cause": cause} | ({"in_batch": True} if cause == "batch" else {}), None)

    def _leave(self, kind: str, summary: dict[str, Any], outcome: str | None) -> None:
        def change(connection: Connection) -> None:
            campaign, chain = _lock_both(connection, self.record.id, self.is_secret)
            self._fence(chain)
            give_up_calls(campaign, chain, batched_too=outcome is not None)
            times = vars(self.times())
            chain.append(kind, summary | {name: value for name, value in times.items() if name != "began"})
            columns = {"owner": None, "epoch": self._epoch + 1, "outcome": outcome}
            chain.save(**times, **columns, summary=canonical(summary).decode())

        self._database.write(change)

    def _close(
        self,
        call: int,
        kind: str,
        cost: Callable[[Decimal], Spend],
        data: Mapping[str, Any],
        blobs: Blobs | None = None,
    ) -> Event:
        def change(connection: Connection) -> tuple[Event, Spend]:
            campaign, chain = _lock_both(connection, self.record.id, self.is_secret)
            self._fence(chain)
            event = _close_call(campaign, chain, call, kind, cost, data, blobs)
            self._save(chain)
            return event, chain.spend

        event, self.spend = self._database.write(change)
        return event

    def _write(self, change: Callable[[Chain], T]) -> T:
        def fenced(connection: Connection) -> T:
            chain = Chain(connection, attempts, self.record.id, is_secret=self.is_secret)
            self._fence(chain)
            result = change(chain)
            self._save(chain)
            return result

        return self._database.write(fenced)

    def _fence(self, chain: Chain) -> None:
        if chain.row.epoch != self._epoch:
            raise LeaseLost(self.record.id)

    def _save(self, chain: Chain) -> None:
        chain.save(lease_until=now_ms() + int(1000 * self.lease_seconds), **vars(self.times()))


def _lock_both(connection: Connection, attempt: str, is_secret: bool = False) -> tuple[Chain, Chain]:
    campaign = Chain(connection, campaigns, attempt.rpartition("/")[0])
    return campaign, Chain(connection, attempts, attempt, is_secret=is_secret)


def _move(campaign: Chain, chain: Chain, change: Spend) -> None:
    campaign.spend += change
    chain.spend += change
    campaign.save()


def _close_call(
    campaign: Chain,
    chain: Chain,
    call: int,
    kind: str,
    cost: Callable[[Decimal], Spend],
    data: Mapping[str, Any],
    blobs: Blobs | None = None,
) -> Event:
    key = {"of": chain.row.id, "number": call}
    reservation = chain.connection.execute(_FIND_CALL, key).one()
    if reservation.state == UNCONFIRMED:
        raise ValueError(f"call {call} of {chain.row.id} is closed already")
    reserved = Decimal(reservation.usd)
    if kind == "unconfirmed":
        chain.connection.execute(_MARK_CALL, key | {"state": kind})
    else:
        chain.connection.execute(_DROP_CALL, key)
    _move(campaign, chain, cost(reserved) + Spend(reserved=-reserved))
    return chain.append(kind, {"usd": reservation.usd, **data, "call": call}, blobs)


def give_up_calls(campaign: Chain, chain: Chain, *, batched_too: bool = False) -> None:
    """Calls that a runner left in flight may have been billed."""
    is_open = reservations.c.state != UNCONFIRMED if batched_too else reservations.c.state == OPEN
    still_open = select(reservations.c.call).where(reservations.c.attempt == chain.row.id, is_open)
    for call in sorted(chain.connection.scalars(still_open)):
        why = {"why": "The runner stopped while the call was in flight."}
        _close_call(campaign, chain, call, "unconfirmed", lambda reserved: Spend(unconfirmed=reserved), why)


def evict(connection: Connection, attempt: str) -> None:
    """Fence off a dead or silent runner, so that its reservations stop holding up others."""
    campaign, chain = _lock_both(connection, attempt)
    if chain.row.owner and not is_held(chain.row.owner, chain.row.lease_until):
        give_up_calls(campaign, chain)
        chain.save(owner=None, epoch=chain.row.epoch + 1)


def _settle_late(connection: Connection, attempt: str, call: int, usd: Decimal, data: Mapping[str, Any]) -> None:
    """The attempt's chain belongs to its new runner, or is sealed, so this goes on the campaign's."""
    campaign, chain = _lock_both(connection, attempt)
    key = {"of": attempt, "number": call}
    if reservation := connection.execute(_FIND_CALL, key).one_or_none():
        connection.execute(_DROP_CALL, key)
        campaign.append("late_usage", {**data, "attempt": attempt, "call": call})
        _move(campaign, chain, Spend(settled=usd, unconfirmed=-Decimal(reservation.usd)))
        chain.save()
