"""What the attempts of one campaign share within one process."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from harness.budget import Paused, Provider, Time
from harness.errors import SetupFault
from harness.ledger import Halt, Ledger
from harness.ledger.journal import LEASE_SECONDS
from harness.ledger.registration import Registration
from harness.models.connect import connect
from harness.sandbox.protocol import cores
from harness.tracks import Needs, Track

GRACE_AFTER_A_FAULT = 600
_REJECTIONS_FOR_A_HALT = 5  # One may be its problem's fault, which shows once another attempt gets a reply.
_HALT_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Concurrency:
    """Limits for one runner. They are not part of a campaign, and may change at each resume."""

    attempts: int = 8
    calls: int = 32
    """For each provider."""
    lean: int = cores()
    lease_seconds: float = LEASE_SECONDS

    def flags(self) -> dict[str, object]:
        return {"jobs": self.attempts, "max-calls": self.calls, "max-lean": self.lean, "lease": self.lease_seconds}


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
        self.lease_seconds = limits.lease_seconds
        self._slots = {model.base_url: asyncio.Semaphore(limits.calls) for model in needs.models}
        self._providers: dict[str, Provider] = {}
        self._rejections = 0
        self._halt: Halt | None = None
        self._halted_at = self._polled_at = 0.0

    def provider(self, name: str) -> Provider | None:
        """Connected on first use, so a launcher that only hands out attempts needs no key."""
        if (model := self.models[name]).api != "baseline" and name not in self._providers:
            has_answered = self.ledger.has_reply(self.name, model=name)
            self._providers[name] = Provider(
                model, connect(model), self._slots[model.base_url], self.limits.calls, has_answered
            )
        return self._providers.get(name)

    def after_pause(self, attempt: str, pause: Paused) -> None:
        """A provider that fails from an attempt's very first call would take the same toll of every later attempt."""
        self._rejections += pause.cause == "rejected"
        if pause.cause == "halt" or (pause.cause == "rejected" and self._rejections >= _REJECTIONS_FOR_A_HALT):
            self.stop_everywhere(Halt(str(pause), is_fault=True, grace=GRACE_AFTER_A_FAULT))
        elif pause.cause == "outage" and not self.ledger.has_reply(self.name, attempt=attempt):
            self.stop_everywhere(Halt(f"{attempt}: {pause}", is_fault=True, grace=GRACE_AFTER_A_FAULT))

    async def close(self) -> None:
        for provider in self._providers.values():
            await provider.model.close()

    @property
    def halt(self) -> Halt | None:
        """Why this runner must stop, if it must."""
        if time.monotonic() - self._polled_at > _HALT_POLL_SECONDS:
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
        with suppress(SetupFault):  # If the ledger itself is the trouble, other runners will meet it too.
            if self.halt is None:
                self.ledger.halt(self.name, halt)
        self.stop_here(halt)

    def may_go_on(self) -> None:
        if halt := self.halt:
            raise Paused("halt", halt.message)
