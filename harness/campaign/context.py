"""What the attempts of one campaign share within one process."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness.budget import Paused, Provider, Time
from harness.errors import SetupFault
from harness.ledger import Halt, Ledger
from harness.ledger.journal import LEASE_SECONDS
from harness.ledger.registration import Registration
from harness.models.connect import connect
from harness.sandbox.protocol import cores
from harness.tracks import Needs, Track

_HALT_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Concurrency:
    """Limits for one runner. They are not part of a campaign, and may change at each resume."""

    attempts: int = 8
    calls: int = 32
    """For each provider."""
    lean: int = cores()

    def flags(self) -> dict[str, int]:
        return {"jobs": self.attempts, "max-calls": self.calls, "max-lean": self.lean}


class Context:
    def __init__(
        self, ledger: Ledger, registration: Registration, needs: Needs, track: Track, limits: Concurrency
    ) -> None:
        self.ledger, self.registration, self.needs, self.track, self.limits = ledger, registration, needs, track, limits
        self.name = registration.name
        self.problems = {problem.id: problem for problem in needs.problems.problems}
        self.models = {model.name: model for model in needs.models}
        self.on_attempt_left: Callable[[str], None] = lambda _: None
        self.time = Time()
        self.lease_seconds = LEASE_SECONDS
        slots = {model.base_url: asyncio.Semaphore(limits.calls) for model in needs.models}
        self.providers = {
            m.name: Provider(m, connect(m), slots[m.base_url]) for m in needs.models if m.api != "baseline"
        }
        self._halt: Halt | None = None
        self._halted_at = self._polled_at = 0.0

    async def close(self) -> None:
        for provider in self.providers.values():
            await provider.model.close()

    @property
    def halt(self) -> Halt | None:
        """Why this runner must stop, if it must."""
        if self._halt is None and time.monotonic() - self._polled_at > _HALT_POLL_SECONDS:
            self._polled_at = time.monotonic()
            if halt := self.ledger.campaign(self.name).halt:
                self.stop_here(halt)
        return self._halt

    @property
    def seconds_halted(self) -> float:
        return time.monotonic() - self._halted_at

    def stop_here(self, halt: Halt) -> None:
        """Stop this runner alone. A second halt can only shorten the grace."""
        if self._halt is None or halt.grace < self._halt.grace - self.seconds_halted:
            self._halt, self._halted_at = halt, time.monotonic()

    def stop_everywhere(self, halt: Halt) -> None:
        if self._halt is None:
            self.stop_here(halt)
            try:
                self.ledger.halt(self.name, halt)
            except SetupFault:
                return  # The ledger itself is the trouble, and other runners will meet it too.

    def may_go_on(self) -> None:
        if halt := self.halt:
            raise Paused("halt", halt.message)
