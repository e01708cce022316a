"""A runner's clients, one for each model, which all of that model's attempts share."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping

from harness.interfaces.registries import PROVIDERS
from harness.ledger import Ledger
from harness.metering.calls import Connection
from harness.metering.price_rises import at_current_prices
from harness.records.model import ModelSpec


class Connections:
    """A model is connected on first use, so a launcher that only hands out attempts needs no key."""

    def __init__(
        self, ledger: Ledger, campaign: str, models: Mapping[str, ModelSpec], most_calls: int
    ) -> None:
        self._ledger = ledger
        self._campaign = campaign
        self._models = models
        self._most_calls = most_calls
        self._slots_by_address: dict[str | None, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(most_calls)
        )
        self._made: dict[tuple[str, bool], Connection | None] = {}

    def to(self, model: str, *, for_helpers: bool = False) -> Connection | None:
        """Return the connection to a model or to its helpers' model, or None if there is nothing to call."""
        key = (model, for_helpers)
        if key not in self._made:
            self._made[key] = self._connect(model, for_helpers=for_helpers)
        return self._made[key]

    async def close(self) -> None:
        for connection in filter(None, self._made.values()):
            await connection.client.close()

    def _connect(self, model: str, *, for_helpers: bool) -> Connection | None:
        spec = self._models[model].helper if for_helpers else self._models[model]
        if spec is None:
            return None
        spec = at_current_prices(
            spec, self._ledger, self._campaign, model=model, for_helpers=for_helpers
        )
        client = PROVIDERS.get(spec.provider).connect(spec)
        if client is None:
            return None
        return Connection(
            spec=spec,
            client=client,
            slots=self._slots_by_address[spec.base_url],
            most_calls=self._most_calls,
            has_answered=not for_helpers and self._ledger.has_reply(self._campaign, model=model),
        )
