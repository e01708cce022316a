"""A campaign's attempts in the shape that figures are made from. No transcript is read."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import NotRequired, TypedDict

from harness.records.attempt_events import Facts
from harness.records.cost import Cost
from harness.records.outcomes import SOLVES, State
from harness.records.problem import Problem
from harness.records.registration import Others, Registration, Settings
from harness.records.reviews import ReviewSummary
from harness.records.rubrics import Marks


class Claim(TypedDict):
    """One attempt that someone else reported."""

    problem: str
    model: str
    outcome: str
    usd: str | None
    seconds: float | None
    kernels: NotRequired[list[tuple[str, str]]]
    """The name and version of each kernel that certified its proof when it was imported."""


class Outline(TypedDict):
    """What figures are grouped by. In some tracks, even a hidden problem shows this much."""

    topics: list[str]
    labels: dict[str, str]


@dataclass(slots=True)
class Row:
    attempt: str
    problem: str
    model: str
    outcome: str
    """An `Outcome`, or a `State` in its place."""
    cost: Cost
    reserved: Decimal
    """What is set aside for calls in flight. It is no cost yet."""
    wall_seconds: float
    working_seconds: float
    checker_seconds: float
    facts: Facts
    is_reported: bool = False
    marks: Marks | None = None
    """What people settled on."""
    triage: Marks | None = None
    """What a model judge gave, which is no grade."""

    @classmethod
    def claimed(cls, attempt: str, claim: Claim) -> "Row":
        seconds = claim["seconds"] or 0
        return cls(
            attempt=attempt,
            problem=claim["problem"],
            model=claim["model"],
            outcome=claim["outcome"],
            cost=Cost(settled=Decimal(claim["usd"] or 0), is_known=claim["usd"] is not None),
            reserved=Decimal(0),
            wall_seconds=seconds,
            working_seconds=seconds,
            checker_seconds=0,
            facts=Facts(kernels=claim.get("kernels", [])),
            is_reported=True,
        )

    @property
    def campaign(self) -> str:
        return self.attempt.rpartition("/")[0]

    @property
    def solved(self) -> bool:
        return self.outcome in SOLVES

    @property
    def is_only_reported(self) -> bool:
        """Whether it is an outside claim that no kernel of ours has checked."""
        return self.is_reported and not self.facts.kernels

    @property
    def has_ended(self) -> bool:
        return self.outcome not in _NOT_ENDED


_NOT_ENDED = frozenset({State.UNFINISHED, State.NOT_STARTED})


@dataclass(frozen=True)
class Campaign:
    """A campaign as a report sees it. It comes from a ledger's tables, or is worked out from a bundle's events."""

    registration: Registration
    rows: list[Row]
    """Its own attempts, without those of its amendments."""
    others: Others
    aliases: dict[str, str] = field(default_factory=dict)
    """What rows call hidden problems, where their ids must not be shown."""
    amendments: list["Campaign"] = field(default_factory=list)
    """The campaigns that hold the fresh attempts on its amended statements, earliest first."""
    reviews: dict[str, ReviewSummary] = field(default_factory=dict)
    """How each statement that has been reviewed stands today, by problem."""

    @property
    def settings(self) -> Settings:
        return self.registration.settings

    @property
    def parts(self) -> list["Campaign"]:
        """The campaign itself, and then its amendments."""
        return [self, *self.amendments]

    def part_of(self, row: Row) -> "Campaign":
        """Return the part that holds an attempt, and so the wording of the statement that it was given."""
        amendments = {each.registration.name: each for each in self.amendments}
        return amendments.get(row.campaign, self)

    @property
    def all_rows(self) -> list[Row]:
        return [row for part in self.parts for row in part.rows]

    @cached_property
    def public_problems(self) -> dict[str, Problem]:
        """The problems that are not hidden, as amended."""
        return {
            name: problem
            for part in self.parts
            for name, problem in part.registration.public_problems.items()
        }

    @cached_property
    def problems(self) -> dict[str, Problem]:
        """The public problems as amended, and the outline of each hidden one in a track that shows it."""
        key = self.registration.registered.outline
        outlines: dict[str, Outline] = self.registration.json(key) if key else {}
        hidden = {self.aliases.get(name, name): outline for name, outline in outlines.items()}
        return self.public_problems | {
            name: Problem.model_validate({"id": name, "statement": "", **outline})
            for name, outline in hidden.items()
        }

    def caveat_of(self, row: Row) -> str:
        """Return any doubt about the statement that a row has solved."""
        reviews = self.part_of(row).reviews
        if row.solved and row.problem in reviews:
            return reviews[row.problem].standing.caveat
        return ""

    def labels_of(self, problem: str) -> dict[str, str]:
        if problem in self.problems:
            return self.problems[problem].labels
        return {}


def claimed_rows(registration: Registration) -> list[Row]:
    key = registration.registered.claims
    if not key:
        return []
    claims: list[Claim] = registration.json(key)
    return [
        Row.claimed(f"{registration.name}/{number}", claim)
        for number, claim in enumerate(claims, start=1)
    ]
