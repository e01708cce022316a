"""Having a model judge, draft or verify, in an auxiliary campaign."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from harness.errors import ErdosError
from harness.files import digest
from harness.interfaces.auxiliary import Materials, Results, auxiliary_set, results_of
from harness.ledger import Ledger
from harness.metering.budgets import load_budget
from harness.providers.spec import resolve_models
from harness.records.cost import Cost, sum_of
from harness.records.model import ModelSpec
from harness.records.money import money
from harness.records.problem import ProblemSet
from harness.records.setup import Setup
from harness.report.figures.corrected import apply_corrections
from harness.report.figures.reading import read_campaign
from harness.runner.plan import Plan, registered_config
from harness.services.campaigns.requests import ResumeRequest
from harness.services.campaigns.running import Launcher


class Unfinished(ErdosError):
    def __init__(self, status: int) -> None:
        super().__init__("Nothing was written. Give the same command again to go on.")
        self.exit_status = status or ErdosError.exit_status


@dataclass(frozen=True)
class AuxiliaryRunner:
    ledger: Ledger
    max_usd: Decimal
    max_total_usd: Decimal | None
    launcher: Launcher
    base_url: str | None = None
    price: str | None = None
    setup: Setup = field(default_factory=Setup)

    def models(self, *names: str) -> list[ModelSpec]:
        """Resolve all of a command's models at once, since they share its address and its price."""
        return resolve_models(names, self.base_url, self.price)

    def after_spending(self, cost: Cost) -> "AuxiliaryRunner":
        """Return a runner with what is left of the cap on all of the command's campaigns."""
        if self.max_total_usd is None:
            return self
        return replace(self, max_total_usd=self.max_total_usd - cost.total)

    def run(self, title: str, problems: ProblemSet, models: Sequence[ModelSpec]) -> tuple[str, int]:
        """Return the campaign's name and an exit status."""
        name = self._name(title, problems, models)
        return name, asyncio.run(self._run(name, problems, models))

    def results(self, routine: str, materials: Materials, models: Sequence[ModelSpec]) -> Results:
        """Run `routine` on the materials and return its results, or raise `Unfinished` if the campaign is cut short."""
        if not materials:
            return {}
        return results_of(self.ledger, self.complete(auxiliary_set(routine, materials), models))

    def complete(self, work: ProblemSet, models: Sequence[ModelSpec]) -> str:
        """Return the campaign's name once all its attempts have ended, or raise `Unfinished`."""
        name, status = self.run(work.name, work, models)
        if not self.ledger.registration(name).is_complete:
            raise Unfinished(status)
        return name

    def cost_of(self, name: str) -> Cost:
        campaign = read_campaign(self.ledger, name)
        return sum_of(row.cost for row in apply_corrections(campaign).every)

    def earlier_work(self, title: str, models: Sequence[ModelSpec]) -> dict[str, ProblemSet]:
        """Return the problems of each campaign with this title and these models, by the campaign's name."""
        found = {}
        for campaign in self.ledger.campaigns():
            stem = campaign.name[:-9]  # `_name` appends a hyphen and eight digits of a hash.
            if stem == _shortened(title):
                work = registered_config(self.ledger.registration(campaign.name), 1).problems
                if self._name(title, work, models) == campaign.name:
                    found[campaign.name] = work
        return found

    def _name(self, title: str, problems: ProblemSet, models: Sequence[ModelSpec]) -> str:
        """The name follows from all that the results depend on, so asking again resumes the campaign."""
        settings = [model.model_dump(mode="json", exclude={"agent"}) for model in models]
        parts = [problems.name, problems.digest, money(self.max_usd), settings]
        if self.setup.project:
            parts.append(self.setup.project)
        return f"{_shortened(title)}-{digest(parts)[:8]}"

    async def _run(self, name: str, problems: ProblemSet, models: Sequence[ModelSpec]) -> int:
        if not self.ledger.has_campaign(name):
            caps = {"max_usd": self.max_usd, "max_total_usd": self.max_total_usd}
            plan = Plan(
                name=name,
                problems=problems,
                models=models,
                budget=load_budget("pilot").model_copy(update=caps),
                setup=self.setup,
                whole_set=problems,
            )
            context = await self.launcher.register(self.ledger, plan)
        elif self.ledger.registration(name).is_complete:
            return 0
        else:
            request = ResumeRequest(name, max_total_usd=self.max_total_usd)
            context = await self.launcher.reopen(self.ledger, request)
        result = await self.launcher.run(context)
        return result.exit_status


def _shortened(title: str) -> str:
    if len(title) < 90:
        return title
    return digest(title)[:16]
