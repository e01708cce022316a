"""Having a model judge, draft or verify from this terminal."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import typer

from harness.budget import load_budget
from harness.campaign import launch
from harness.campaign.context import Concurrency
from harness.campaign.plan import Plan, registered_needs
from harness.cli.options import parsed
from harness.cli.running import Manner, announce, follow
from harness.files import digest
from harness.ledger import Ledger
from harness.ledger.records import money
from harness.ledger.registration import Registration
from harness.models import ModelSpec
from harness.problems.problem import ProblemSet
from harness.tracks import Setup
from harness.tracks.errands import Results, results_of
from harness.units import parse_usd


@dataclass(frozen=True)
class Errands:
    ledger: Ledger
    manner: Manner
    max_usd: str
    max_total_usd: str | None

    def run(self, title: str, problems: ProblemSet, models: Sequence[ModelSpec]) -> tuple[str, int]:
        """Its name and exit status."""
        name = self._name(title, problems, models)
        return name, asyncio.run(self._run(name, problems, models))

    def unfinished(self, title: str, models: Sequence[ModelSpec]) -> ProblemSet | None:
        """The work of such an errand that was cut short."""
        for campaign in self.ledger.campaigns():
            if campaign.name[:-9] == _shortened(title) and not launch.is_sealed_whole(self.ledger, campaign.name):
                work = registered_needs(self.ledger, Registration.read(self.ledger, campaign.name), 1).problems
                if self._name(title, work, models) == campaign.name:
                    return work
        return None

    def _name(self, title: str, problems: ProblemSet, models: Sequence[ModelSpec]) -> str:
        """It follows from all that the results depend on, so asking again resumes the errand."""
        asked = [problems.name, problems.digest, money(self._cap), [model.model_dump(mode="json") for model in models]]
        return f"{_shortened(title)}-{digest(asked)[:8]}"

    @property
    def _cap(self) -> Decimal:
        return parsed("--max-usd", self.max_usd, parse_usd) or Decimal(0)

    def results(self, title: str, problems: ProblemSet, models: Sequence[ModelSpec]) -> Results:
        """Ends the command unless the errand finishes."""
        if not problems.problems:
            return {}
        name, status = self.run(title, problems, models)
        if not launch.is_sealed_whole(self.ledger, name):
            typer.echo("Nothing was written. Give the same command again to go on.", err=True)
            raise typer.Exit(status or 3)
        return results_of(self.ledger, name)

    async def _run(self, name: str, problems: ProblemSet, models: Sequence[ModelSpec]) -> int:
        ledger, limits = self.ledger, Concurrency()
        total = parsed("--max-total-usd", self.max_total_usd, parse_usd)
        if ledger.has_campaign(name):
            if launch.is_sealed_whole(ledger, name):
                return 0
            context = await launch.reopen(ledger, name, limits, launch.Changes(total))
        else:
            caps = {"max_usd": self._cap, "max_total_usd": total}
            plan = Plan(name, problems, models, load_budget("pilot").model_copy(update=caps), Setup(), problems)
            track, warnings = await launch.prepare(plan, ledger, limits)
            announce(plan, warnings, self.manner)
            context = launch.start(plan, track, ledger, limits)
        return await follow(context, self.manner, with_report=False)


def _shortened(title: str) -> str:
    return title if len(title) < 90 else digest(title)[:16]
