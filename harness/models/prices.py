"""What tokens cost. A campaign freezes these tables, so its costs can be worked out again from raw usage."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from harness.models.usage import Usage, read_usage
from harness.settings import Record, Usd

STANDARD, BATCH = "standard", "batch"
_MILLION = Decimal(10**6)
_SAME_AS_STANDARD = (None, "default", "auto", "standard_only")
REGIONAL = Decimal("1.1")
# Cache writes as multiples of the input rate, where a source leaves them out. For OpenAI's 12-hour writes, sources
# give 2 and 2.5.
_WRITES = {"anthropic": (Decimal("1.25"), Decimal(2)), "openai": (Decimal("1.25"), Decimal("2.5"))}


class Rates(Record):
    """Dollars per million tokens, for a whole request whose prompt is over `above` tokens."""

    above: int = 0
    input: Usd
    output: Usd
    cache_read: Usd
    cache_write: Usd
    cache_write_long: Usd

    def cost(self, usage: Usage) -> Decimal:
        kinds = ("input", "output", "cache_read", "cache_write", "cache_write_long")
        return sum((getattr(self, kind) * getattr(usage, kind) for kind in kinds), Decimal(0)) / _MILLION


class Prices(Record):
    source: str
    tiers: dict[str, list[Rates]]
    """By service tier, each from short prompts to long."""

    def cost(self, usage: Usage) -> Decimal:
        """A tier that has no table is charged as the dearest that has."""
        tier = STANDARD if usage.tier in _SAME_AS_STANDARD else usage.tier
        tables = [self.tiers[tier]] if tier in self.tiers else self.tiers.values()
        return max(_reached(table, usage.prompt)[-1].cost(usage) for table in tables) * (REGIONAL if usage.in_us else 1)

    def dearest(self, tier: str, prompt: int) -> tuple[Decimal, Decimal]:
        """The most that one token in and one token out can cost, in a prompt of at most that size."""
        possible = {tier} if tier == BATCH else {tier, STANDARD}  # Any other tier can fall back.
        rates = [band for name in possible for band in _reached(self.tiers[name], prompt)]
        sent = max(max(band.input, band.cache_read, band.cache_write) for band in rates)
        return sent / _MILLION, max(band.output for band in rates) / _MILLION

    @property
    def first_step(self) -> int | None:
        """The prompt size past which everything costs more."""
        return next((band.above for band in self.tiers[STANDARD][1:]), None)

    def scaled(self, factor: Decimal) -> "Prices":
        def scale(band: Rates) -> Rates:
            return Rates(**{key: value if key == "above" else value * factor for key, value in band})

        return Prices(source=self.source, tiers={tier: list(map(scale, table)) for tier, table in self.tiers.items()})


def cost_changes(prices: Prices, api: str, calls: dict[str, list[dict[str, Any]]]) -> dict[str, Decimal]:
    """How much more each attempt's settled calls cost at `prices` than they were recorded at."""

    def change(call: dict[str, Any]) -> Decimal:
        usage = read_usage(api, call["usage"])
        return prices.cost(usage) - Decimal(call["usd"]) if usage else Decimal(0)

    return {attempt: sum(map(change, each), Decimal(0)) for attempt, each in calls.items()}


def _reached(table: list[Rates], prompt: int) -> list[Rates]:
    return [band for band in table if band.above == 0 or prompt > band.above]


class GivenRates(Record):
    above: int = Field(default=0, ge=0)
    input: Usd
    output: Usd
    cache_read: Usd | None = None
    cache_write: Usd | None = None
    cache_write_long: Usd | None = None

    def complete(self, api: str) -> Rates:
        """What is left out is filled in on the dear side: no discount for reads, and the API's premium for writes."""
        short, long = _WRITES.get(api, (Decimal(1), Decimal(1)))
        guesses = {"cache_read": self.input, "cache_write": self.input * short, "cache_write_long": self.input * long}
        return Rates.model_validate(
            guesses | {key: value for key, value in self if value is not None and key in Rates.model_fields}
        )


class LongContextRates(GivenRates):
    above: int = Field(gt=0)


class GivenPrice(GivenRates):
    """A price as a user writes it."""

    above: Literal[0] = 0
    long_context: LongContextRates | None = None

    def prices(self, api: str, tier: str) -> Prices:
        table = [self.complete(api), *([self.long_context.complete(api)] if self.long_context else [])]
        return Prices(source="given", tiers={STANDARD: table, tier: table})


def look_up(api: str, model: str) -> tuple[Prices, int | None] | None:
    """Today's prices and the context window, from the data that genai-prices ships. It makes no request."""
    import genai_prices
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, info = get_snapshot().find_provider_model(model, None, api, None)
    except LookupError:
        return None
    now = datetime.now(UTC)
    contexts: dict[str, Any] = {STANDARD: None}
    contexts |= {
        str(*variant.when.values()): variant.when for variant in info.price_variants or () if len(variant.when) == 1
    }
    tiers = {tier: _table(api, info.get_prices(now, when)) for tier, when in contexts.items() if tier != "default"}
    if not tiers[STANDARD]:
        return None
    source = f"genai-prices {genai_prices.__version__}, {info.id}, on {now:%Y-%m-%d}"
    return Prices(source=source, tiers={tier: table for tier, table in tiers.items() if table}), info.context_window


def _table(api: str, price: Any) -> list[Rates]:
    fields = {"input": "input", "output": "output", "cache_read": "cache_read", "cache_write": "cache_write"}
    listed = {
        key: getattr(price, f"{name}_mtok", None)
        for key, name in (fields | {"cache_write_long": "cache_write_1h"}).items()
    }
    if listed["input"] is None or listed["output"] is None:
        return []
    if api == "openai" and listed["cache_write"] is None:
        listed["cache_write"] = listed["input"]  # Older models do not charge for writes.

    def at(value: Any, start: int) -> Any:
        if not hasattr(value, "tiers"):
            return value
        return [value.base, *(tier.price for tier in value.tiers if tier.start <= start)][-1]

    starts = sorted({0} | {tier.start for value in listed.values() for tier in getattr(value, "tiers", ())})
    return [
        GivenRates(above=start, **{key: at(value, start) for key, value in listed.items()}).complete(api)
        for start in starts
    ]
