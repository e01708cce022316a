"""A campaign's attempts in the shape that figures are made from. No transcript is read."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.ledger import AttemptRecord, Ledger
from harness.ledger.outcomes import SOLVES
from harness.ledger.owners import is_held
from harness.ledger.registration import Registration

_ZERO = Decimal(0)
_facts = lru_cache(4096)(json.loads)  # Most attempts end alike. Rows share these, so none may be changed in place.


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
    is_metered: bool = field(default=True, compare=False)
    """If not, its cost is unknown, which is not the same as nothing."""

    @classmethod
    def of(cls, record: AttemptRecord) -> "Row":
        unconfirmed, reserved = record.spend.unconfirmed, record.spend.reserved
        if reserved and not (record.summary.get("in_batch") or is_held(record.owner, record.lease_until)):
            unconfirmed, reserved = unconfirmed + reserved, _ZERO  # Its runner died in the middle of a call.
        money = (record.spend.settled, unconfirmed, reserved)
        times = (record.wall_seconds, record.working_seconds, record.checker_seconds)
        return cls(
            record.id, record.problem, record.model, record.standing, *money, *times, _facts(record.summary_json)
        )

    @classmethod
    def claimed(cls, attempt: str, claim: dict[str, Any]) -> "Row":
        money, seconds = (Decimal(claim["usd"] or 0), _ZERO, _ZERO), claim["seconds"] or 0
        about = (attempt, claim["problem"], claim["model"], claim["outcome"])
        return cls(*about, *money, seconds, seconds, 0, {"reported": True}, claim["usd"] is not None)

    @property
    def solved(self) -> bool:
        return self.outcome in SOLVES

    @property
    def has_ended(self) -> bool:
        return self.outcome not in ("unfinished", "not_started")


@dataclass(frozen=True)
class Campaign:
    """From a ledger's tables, or worked out from a bundle's events."""

    registration: Registration
    rows: list[Row]
    read_blob: Callable[[str], bytes]
    others: dict[str, list[str]]
    """The models of each other campaign that ran these problems."""
    aliases: dict[str, str] = field(default_factory=dict)
    """What rows call hidden problems, where their ids must not be shown."""

    def __post_init__(self) -> None:
        if unmetered := {model["name"] for model in self.settings["models"] if model["model"].startswith("command/")}:
            for row in self.rows:
                row.is_metered &= row.model not in unmetered

    @classmethod
    def read(cls, ledger: Ledger, name: str) -> "Campaign":
        registration = Registration.read(ledger, name)
        rows = [Row.of(each) for each in ledger.attempts(name)] or claimed_rows(registration, ledger.blob)
        return cls(registration, rows, ledger.blob, ledger.other_campaigns(name, ledger.true_set(name)))

    @property
    def settings(self) -> dict[str, Any]:
        return self.registration.settings

    @property
    def track(self) -> str:
        return str(self.settings["set"]["track"])

    def json(self, key: str) -> Any:
        return json.loads(self.read_blob(key))

    def problems(self) -> dict[str, dict[str, Any]]:
        """The public fields of each problem that is not in the hidden split."""
        return {problem["id"]: problem for problem in self.json(self.registration.events[0].blobs["problems"])}

    def outline(self) -> dict[str, dict[str, Any]]:
        """As `problems`, with the topics and labels of hidden ones outside the Lean track."""
        key = self.registration.events[0].blobs.get("outline")
        hidden = self.json(key) if key else {}
        return self.problems() | {self.aliases.get(name, name): fields for name, fields in hidden.items()}


def is_a_bundle(name: str) -> bool:
    """A campaign's name can end in `.zip` too, so that ending means a bundle only where there is such a file."""
    return "/" in name or (name.lower().endswith(".zip") and Path(name).is_file())


def open_ledger_for(names: Sequence[str], results: str) -> AbstractContextManager[Ledger | None]:
    """The ledger, unless all of `names` are bundles."""
    campaigns = [name for name in names if not is_a_bundle(name)]
    if not campaigns:
        return nullcontext()
    for name in campaigns:
        if name.lower().endswith(".zip"):
            try:
                with Ledger(results) as ledger:
                    ledger.campaign(name)
            except BadInput as error:
                raise BadInput(f"There is no file {name}. {error}") from None
    return Ledger(results)


def claimed_rows(registration: Registration, read_blob: Callable[[str], bytes]) -> list[Row]:
    key = registration.events[0].blobs.get("claims")
    claims = json.loads(read_blob(key)) if key else []
    return [Row.claimed(f"{registration.name}/{number}", claim) for number, claim in enumerate(claims, start=1)]
