"""A campaign before it starts: what will run, and the most that it can cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import harness
from harness.budget import Budget
from harness.errors import BadInput
from harness.files import canonical, digest
from harness.ledger import Ledger, Planned
from harness.ledger.blobs import pack
from harness.ledger.registration import RECORD_VERSION, Registration
from harness.models import ModelSpec
from harness.problems.problem import HIDDEN, ProblemSet
from harness.tracks import Needs, Setup, Track
from harness.tracks.registered import registered_problems

MAX_ATTEMPTS = 1_000_000


@dataclass(frozen=True)
class Plan:
    name: str
    problems: ProblemSet
    """Those that will be attempted."""
    models: Sequence[ModelSpec]
    budget: Budget
    setup: Setup
    whole_set: ProblemSet
    screen: bool = False

    def __post_init__(self) -> None:
        if twice := [name for name, count in Counter(model.name for model in self.models).items() if count > 1]:
            raise BadInput(f"The model {twice[0]} is named twice. Use --attempts, or give each model file a `name`.")
        if len({model.is_batched for model in self.models}) > 1:
            raise BadInput("Either all of a campaign's models go through a batch API, or none. Run two campaigns.")
        if self.size > MAX_ATTEMPTS:
            raise BadInput(f"That is {self.size:,} attempts, and the limit for one campaign is {MAX_ATTEMPTS:,}.")

    @property
    def size(self) -> int:
        return len(self.problems.problems) * len(self.models) * self.budget.attempts

    @property
    def worst_case(self) -> Decimal:
        paid = sum(model.prices is not None for model in self.models)
        total = self.budget.max_usd * paid * len(self.problems.problems) * self.budget.attempts
        return total if self.budget.max_total_usd is None else min(total, self.budget.max_total_usd)

    def needs(self, max_lean: int) -> Needs:
        return Needs(self.problems, self.models, self.budget, self.setup, max_lean, self.screen)

    def register(self, ledger: Ledger, track: Track) -> str:
        """Freeze it all on the ledger. Models take turns, so that a campaign cut short treats them alike."""
        problems = self.problems.problems
        attempts = [
            Planned(problem.id, model.name, repetition)
            for repetition in range(1, self.budget.attempts + 1)
            for problem in problems
            for model in self.models
        ]
        members = self.whole_set.publishable_members()
        settings = {
            "harness": harness.__version__,
            "record_version": RECORD_VERSION,
            "set": {"name": self.whole_set.name, **members},
            "models": [model.model_dump(mode="json") for model in self.models],
            "budget": self.budget.model_dump(mode="json"),
            "setup": self.setup.model_dump(mode="json"),
            "prompts": track.prompts,
            "fingerprint": track.fingerprint(),
        }
        blobs: dict[str, Any] = {
            "settings": settings,
            "problems": [problem.public() for problem in problems if problem.split != HIDDEN],
            "others": ledger.other_campaigns(self.name, {"name": self.whole_set.name, **self.whole_set.members}),
        }
        secrets: dict[str, Any] = {
            "hidden": [problem.public() for problem in problems if problem.split == HIDDEN],
            "private": {problem.id: problem.private for problem in problems if problem.private},
        }
        if members != self.whole_set.members:
            secrets["members"] = self.whole_set.members
        if self.problems.track != "lean":
            blobs["outline"] = {problem.id: problem.outline() for problem in problems if problem.split == HIDDEN}
        return ledger.register(
            self.name,
            attempts,
            set_hash=digest(members),
            attempt_cap=self.budget.max_usd,
            cap=self.budget.max_total_usd,
            blobs={name: canonical(value) for name, value in blobs.items()}
            | {name: pack(canonical(value), salted=True) for name, value in secrets.items()},
        )


def select(problems: ProblemSet, only: Sequence[str], split: str | None) -> ProblemSet:
    known = {problem.id for problem in problems.problems}
    if missing := [name for name in only if name not in known]:
        raise BadInput(f"{problems.name} has no problem {missing[0]}.")
    chosen = tuple(
        p for p in problems.problems if not p.retired and (not only or p.id in only) and split in (None, p.split)
    )
    if not chosen:
        raise BadInput(
            f"{problems.name} has no such problem{f' in the split {split}' * bool(split)} that is not retired."
        )
    return replace(problems, problems=chosen)


def registered_needs(ledger: Ledger, registration: Registration, max_lean: int) -> Needs:
    """A campaign's problems and settings, from the ledger alone."""
    settings, problems = registration.settings, registered_problems(ledger, registration)
    moved = [event.data["setup"] for event in registration.of_kind("resumed")]
    return Needs(
        ProblemSet(settings["set"]["name"], problems, settings["set"]["track"]),
        [ModelSpec(**fields) for fields in settings["models"]],
        Budget(**settings["budget"]),
        Setup(**[settings["setup"], *moved][-1]),
        max_lean,
        registered_toolbox=settings["fingerprint"].get("toolbox"),
    )
