"""The parts that the attempts of one campaign share within one process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.cores import cores
from harness.interfaces.endings import Paused
from harness.interfaces.track import CampaignConfig
from harness.ledger import AttemptRecord, Ledger
from harness.ledger.journal import LEASE_SECONDS
from harness.metering.clocks import Time
from harness.metering.meter import Meter
from harness.records.model import ModelSpec
from harness.records.outcomes import Cause
from harness.records.registration import Registration
from harness.records.secrecy import is_secret
from harness.runner.breaker import Breaker
from harness.runner.components import Components
from harness.runner.connections import Connections
from harness.runner.news import News
from harness.runner.stops import Stops


@dataclass(frozen=True)
class Concurrency:
    """Limits for one runner. They are not part of a campaign, and may change at each resume."""

    attempts: int = 8
    calls: int = 32
    """The most calls that may be open at once to each provider."""
    lean: int = cores()
    lease_seconds: float = LEASE_SECONDS


class Delivery(Protocol):
    """How a campaign's calls reach their providers. `choose_delivery` gives the one that its models need."""

    meter: type[Meter]
    takes_turns: bool
    """Whether a model can be called again with the results of its tools."""
    pauses_use_wall_time: bool
    counts_faults_in_a_row: bool
    """Whether several faults in a row pause a model."""

    def check_models(self, models: Sequence[ModelSpec], track: str) -> None:
        """Raise `BadInput` if these models cannot work on the track in this way."""

    def check_cluster(self) -> None:
        """Raise `BadInput` if a cluster cannot run the attempts."""

    async def run(self, context: "Context") -> dict[str, Paused]:
        """Run all that is left of the campaign in this process. Return the paused attempts, and why."""


class Context:
    """A campaign's settings, with the parts that run it."""

    def __init__(
        self,
        ledger: Ledger,
        registration: Registration,
        config: CampaignConfig,
        components: Components,
        limits: Concurrency,
        delivery: Delivery,
    ) -> None:
        self.ledger = ledger
        self.registration = registration
        self.config = config
        self.components = components
        self.limits = limits
        self.delivery = delivery
        self.name = registration.name
        self.problems = {problem.id: problem for problem in config.problems.problems}
        self.models = {model.name: model for model in config.models}
        self.time = Time()
        self.connections = Connections(ledger, self.name, self.models, most_calls=limits.calls)
        self.news = News()
        has_secrets = any(map(is_secret, self.problems.values()))
        self.stops = Stops(ledger, self.name, has_secrets=has_secrets)
        self.breaker = Breaker(
            ledger,
            self.models,
            self.stops,
            self.news,
            counts_faults_in_a_row=delivery.counts_faults_in_a_row,
        )

    def note_earlier_work(self, attempts: Sequence[AttemptRecord]) -> None:
        """Remember what happened to these attempts before this runner began."""
        self.breaker.note_earlier_faults(attempts)
        self.news.note_earlier_flags(attempts)

    def after_pause(self, attempt: str, pause: Paused) -> None:
        if pause.cause.is_fault or pause.cause is Cause.STOPPED:
            self.news.announce_paused_attempt(attempt, pause)
        self.breaker.note_pause(attempt, pause)

    def after_ending(self, attempt: AttemptRecord) -> None:
        self.breaker.note_ending(attempt)
        self.news.announce_ending(attempt)
