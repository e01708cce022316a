"""Having a model judge, draft or verify from this terminal."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import typer

from harness.budget import load_budget
from harness.campaign import launch
from harness.campaign.context import Concurrency
from harness.campaign.plan import Plan
from harness.cli.options import parsed
from harness.cli.running import Manner, announce, follow
from harness.files import digest
from harness.ledger import Ledger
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
        """Its name and exit status. The name follows from the work, so asking again resumes it."""
        asked = [
            problems.name,
            problems.digest,
            [model.model_dump(mode="json", exclude={"prices"}) for model in models],
        ]
        name = f"{title[-40:].lstrip('._-')}-{digest(asked)[:8]}"
        return name, asyncio.run(self._run(name, problems, models))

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
        if any(campaign.name == name for campaign in ledger.campaigns()):
            if launch.is_sealed_whole(ledger, name):
                return 0
            context = await launch.reopen(ledger, name, limits, launch.Changes(total))
        else:
            caps = {"max_usd": parsed("--max-usd", self.max_usd, parse_usd), "max_total_usd": total}
            plan = Plan(name, problems, models, load_budget("pilot").model_copy(update=caps), Setup(), problems)
            track, warnings = await launch.prepare(plan, ledger, limits)
            announce(plan, warnings, self.manner)
            context = launch.start(plan, track, ledger, limits)
        return await follow(context, self.manner, with_report=False)
