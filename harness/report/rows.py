"""A campaign's attempts in the shape that figures are made from. No transcript is read."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from harness.ledger import AttemptRecord, CampaignRecord, Ledger
from harness.ledger.outcomes import SOLVES
from harness.ledger.owners import is_held
from harness.ledger.registration import Registration


@dataclass(slots=True)
class Row:
    attempt: str
    problem: str
    model: str
    outcome: str
    """An outcome, or `unfinished` or `not_started`."""
    cost: Decimal
    unconfirmed: Decimal
    reserved: Decimal
    wall_seconds: float
    working_seconds: float
    checker_seconds: float
    facts: dict[str, Any]

    @classmethod
    def of(cls, record: AttemptRecord) -> "Row":
        unconfirmed, reserved = record.spend.unconfirmed, record.spend.reserved
        if reserved and not is_held(record.owner, record.lease_until):  # Its runner died in the middle of a call.
            unconfirmed, reserved = unconfirmed + reserved, Decimal(0)
        money = (record.spend.settled, unconfirmed, reserved)
        times = (record.wall_seconds, record.working_seconds, record.checker_seconds)
        return cls(record.id, record.problem, record.model, record.standing, *money, *times, record.summary)

    @property
    def solved(self) -> bool:
        return self.outcome in SOLVES

    @property
    def has_ended(self) -> bool:
        return self.outcome not in ("unfinished", "not_started")


@dataclass(frozen=True)
class Campaign:
    record: CampaignRecord
    registration: Registration
    problems: dict[str, dict[str, Any]]
    """The public fields of each problem that is not in the hidden split."""
    rows: list[Row]

    @classmethod
    def read(cls, ledger: Ledger, name: str) -> "Campaign":
        registration = Registration.read(ledger, name)
        problems = {problem["id"]: problem for problem in registration.blob(ledger, "problems")}
        return cls(ledger.campaign(name), registration, problems, [Row.of(each) for each in ledger.attempts(name)])

    @property
    def settings(self) -> dict[str, Any]:
        return self.registration.settings
