"""Where a campaign or an attempt stands."""

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from harness.ledger.outcomes import SOLVES


def money(amount: Decimal) -> str:
    """Plain decimal notation, exact."""
    text = format(amount, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


@dataclass(frozen=True)
class Spend:
    settled: Decimal = Decimal(0)
    unconfirmed: Decimal = Decimal(0)
    reserved: Decimal = Decimal(0)

    @classmethod
    def of(cls, row: Any) -> "Spend":
        return cls(Decimal(row.settled), Decimal(row.unconfirmed), Decimal(row.reserved))

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.settled + other.settled, self.unconfirmed + other.unconfirmed, self.reserved + other.reserved)

    @property
    def total(self) -> Decimal:
        """What counts against a cap."""
        return self.settled + self.unconfirmed + self.reserved

    def columns(self) -> dict[str, str]:
        return {name: money(amount) for name, amount in vars(self).items()}


@dataclass(frozen=True)
class Planned:
    problem: str
    model: str
    repetition: int


@dataclass(frozen=True)
class Halt:
    """Why a campaign's runners must stop, until it is resumed."""

    message: str
    is_fault: bool = False
    grace: float = 10
    """Seconds for calls in flight to finish. One that is cut off stays unconfirmed."""


@dataclass(frozen=True)
class CampaignRecord:
    name: str
    created: int
    set_hash: str
    head: str
    length: int
    cap: Decimal | None
    spend: Spend
    halt: Halt | None

    @classmethod
    def of(cls, row: Any) -> "CampaignRecord":
        cap = None if row.cap is None else Decimal(row.cap)
        halt = None if row.halt is None else Halt(**json.loads(row.halt))
        return cls(row.id, row.created, row.set_hash, row.head, row.length, cap, Spend.of(row), halt)


@dataclass(slots=True)  # A frozen one is slower to make, and a report reads 100,000.
class AttemptRecord:
    id: str
    campaign: str
    number: int
    problem: str
    model: str
    repetition: int
    owner: str | None
    lease_until: int
    began: int | None
    wall_seconds: float
    working_seconds: float
    checker_seconds: float
    outcome: str | None
    summary_json: str
    head: str
    length: int
    cap: Decimal
    spend: Spend

    @classmethod
    def of(cls, row: Any) -> "AttemptRecord":
        """By position, which is several times quicker than by name over a large campaign."""
        *identity, owner, _, until, began, wall, working, checker, outcome, summary, head, a, b, c, length, cap = row
        name, campaign, number, problem, model, repetition = identity
        spend = Spend(Decimal(a), Decimal(b), Decimal(c))
        return cls(
            name, campaign, number, problem, model, repetition, owner, until, began, wall, working, checker,
            outcome, summary, head, length, Decimal(cap), spend,
        )  # fmt: skip

    @property
    def summary(self) -> dict[str, Any]:
        """What its last `ended` or `paused` event says."""
        summary: dict[str, Any] = json.loads(self.summary_json)
        return summary

    @property
    def solved(self) -> bool:
        return self.outcome in SOLVES

    @property
    def standing(self) -> str:
        """The outcome, or a name for not having one yet."""
        return self.outcome or ("unfinished" if self.length else "not_started")
