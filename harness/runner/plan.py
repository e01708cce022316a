"""A campaign before it starts: what will run, and the most that it can cost."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

import harness
from harness.errors import BadInput
from harness.files import JsonObject, canonical, digest
from harness.inputs.quantities import show_usd
from harness.interfaces.registries import TRACKS
from harness.interfaces.track import CampaignConfig
from harness.ledger import Ledger, Planned
from harness.ledger.blobs import pack
from harness.providers.usage import worst_case
from harness.records.budget import Budget
from harness.records.human_help import stored_form
from harness.records.model import ModelSpec
from harness.records.problem import ProblemSet
from harness.records.registration import (
    RECORD_VERSION,
    Meanings,
    Parent,
    RegisteredSet,
    Registration,
    Settings,
)
from harness.records.rows import Outline
from harness.records.secrecy import is_hidden, publishable_members
from harness.records.setup import Setup
from harness.records.user_prompt import UserPrompt
from harness.report.figures.cutoffs import dates_to_publish
from harness.runner.components import Components, agent_name
from harness.runner.delivery import choose_delivery

MAX_ATTEMPTS = 1_000_000
_SHORT_PROMPT = 10_000


@dataclass(frozen=True)
class Plan:
    name: str
    problems: ProblemSet
    """The problems that will be attempted, which may be only a part of `whole_set`."""
    models: Sequence[ModelSpec]
    budget: Budget
    setup: Setup
    whole_set: ProblemSet
    screen: bool = False
    user_prompt: UserPrompt | None = None
    parents: Sequence[Parent] = ()
    """The earlier attempts to continue. If there are any, the plan has one attempt for each and no others."""
    starting_files: Mapping[str, bytes] = field(default_factory=dict)
    """The user's own files, with which every workspace begins."""
    authority: str | None = None
    """The address of the RFC 3161 authority that is to stamp the registration and each seal."""

    def __post_init__(self) -> None:
        twice = [
            name
            for name, count in Counter(model.name for model in self.models).items()
            if count > 1
        ]
        if twice:
            raise BadInput(
                f"The model {twice[0]} is named twice. Use --attempts, or give each model file a `name`."
            )
        choose_delivery(self.models).check_models(self.models, self.problems.track)
        for model in self.models:
            for each in model.with_helper:
                _require_room_for_a_call(each, self.budget)
        if self.size > MAX_ATTEMPTS:
            raise BadInput(
                f"That is {self.size:,} attempts, and the limit for one campaign is {MAX_ATTEMPTS:,}."
            )

    @property
    def size(self) -> int:
        return (
            len(self.parents)
            or len(self.problems.problems) * len(self.models) * self.budget.attempts
        )

    @property
    def worst_case(self) -> Decimal:
        paid = sum(model.prices is not None for model in self.models)
        total = self.budget.max_usd * (
            len(self.parents) or paid * len(self.problems.problems) * self.budget.attempts
        )
        if self.budget.max_total_usd is None:
            return total
        return min(total, self.budget.max_total_usd)

    def without(self, unusable: Collection[str]) -> "Plan":
        """Return the plan for a new version of the set, in which these problems are retired."""
        whole = self.whole_set.retiring(unusable, "It could not be run.")
        left = tuple(problem for problem in self.problems.problems if problem.id not in unusable)
        return replace(self, problems=replace(whole, problems=left), whole_set=whole)

    def config(self, max_lean: int) -> CampaignConfig:
        return CampaignConfig(
            self.problems, self.models, self.budget, self.setup, max_lean, self.screen
        )

    def attempts(self) -> Iterator[Planned]:
        """Models take turns, so that a campaign cut short treats them alike."""
        if self.parents:
            counts: Counter[tuple[str, str]] = Counter()
            for parent in self.parents:
                model_name = parent.next_model
                counts[parent.problem, model_name] += 1
                yield Planned(parent.problem, model_name, counts[parent.problem, model_name])
            return
        for repetition in range(1, self.budget.attempts + 1):
            for problem in self.problems.problems:
                yield from (Planned(problem.id, model.name, repetition) for model in self.models)

    def register(
        self, ledger: Ledger, components: Components, meanings: Meanings | None = None
    ) -> str:
        """Freeze the plan's settings, problems and attempts on the ledger."""
        problems = self.problems.problems
        attempts = list(self.attempts())
        track = TRACKS.get(self.problems.track)
        whole = self.whole_set
        members = publishable_members(whole)
        settings = Settings(
            harness=harness.__version__,
            record_version=RECORD_VERSION,
            set=RegisteredSet(name=whole.name, **members),
            models=[
                model.model_copy(update={"agent": agent_name(model, track)})
                for model in self.models
            ],
            budget=self.budget,
            setup=self.setup,
            prompts=components.prompts,
            user_prompt=self.user_prompt,
            parents=list(self.parents),
            fingerprint=components.fingerprint(),
        )
        hidden = list(filter(is_hidden, problems))
        blobs: JsonObject = {
            "settings": settings.model_dump(mode="json", exclude={"reported"}),
            "problems": [problem.public() for problem in problems if not is_hidden(problem)],
            "others": ledger.other_campaigns(
                self.name, RegisteredSet(name=whole.name, **whole.members), meanings
            ),
        }
        secrets: JsonObject = {
            "hidden": [problem.public() for problem in hidden],
            "private": {problem.id: problem.private for problem in problems if problem.private},
        }
        if self.starting_files:
            secrets["start"] = stored_form(self.starting_files)
        if members != whole.members:
            secrets["members"] = whole.members
        if meanings:
            secrets["meanings"] = meanings
        if self.authority:
            blobs["authority"] = self.authority
        cutoffs = filter(None, (model.training_cutoff for model in self.models))
        if dates := dates_to_publish(hidden, cutoffs):
            blobs["hidden_dates"] = dates
        if track.sets.shows_hidden_outlines:
            blobs["outline"] = {
                each.id: Outline(topics=list(each.topics), labels=each.labels) for each in hidden
            }
        return ledger.register(
            self.name,
            attempts,
            set_hash=digest(members),
            attempt_cap=self.budget.max_usd,
            cap=self.budget.max_total_usd,
            blobs={name: canonical(value) for name, value in blobs.items()}
            | {name: pack(canonical(value), salted=True) for name, value in secrets.items()},
        )


def _require_room_for_a_call(model: ModelSpec, budget: Budget) -> None:
    """Refuse a cap that is too low for a single call.

    Most calls can be made to fit by a lower output limit, but not where that limit may not bound reasoning.
    """
    if not model.output_bound:
        return
    if budget.max_total_usd is None:
        cap = budget.max_usd
    else:
        cap = min(budget.max_usd, budget.max_total_usd)
    needed = worst_case(model, _SHORT_PROMPT, 1)
    if needed > cap:
        raise BadInput(
            f"The output limit of {model.name} may not bound its reasoning, so one call could write "
            f"{model.output_bound:,} tokens and cost {show_usd(needed)}, which is over the cap of {show_usd(cap)}. "
            "Raise the cap. Or, in a model file, give the model's whole context_window if that is smaller, or set "
            "limit_bounds_reasoning = true if the server counts reasoning toward the limit."
        )


def registered_config(registration: Registration, max_lean: int) -> CampaignConfig:
    """Return a campaign's problems and settings, from the ledger alone."""
    settings = registration.settings
    return CampaignConfig(
        ProblemSet(settings.set.name, registration.all_problems(), settings.set.track),
        settings.models,
        registration.budget,
        registration.current_setup,
        max_lean,
        registered_toolbox=settings.toolbox,
    )
