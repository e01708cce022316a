"""A model's settings, as a user writes them and as a campaign freezes them."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from harness.records.prices import BATCH, STANDARD, Prices, Rates
from harness.settings import Record, Usd

WriteFactors = tuple[Decimal, Decimal]
"""What a short-lived and a long-lived cache write cost, as multiples of the input rate."""


class GivenRates(Record):
    above: int = Field(default=0, ge=0)
    input: Usd
    output: Usd
    cache_read: Usd | None = None
    cache_write: Usd | None = None
    cache_write_long: Usd | None = None

    def complete(self, write_factors: WriteFactors) -> Rates:
        """What is left out is filled in on the dear side: no discount for reads, and the API's premium for writes."""
        short, long = write_factors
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

    def prices(self, write_factors: WriteFactors, tier: str) -> Prices:
        table = [
            self.complete(write_factors),
            *([self.long_context.complete(write_factors)] if self.long_context else []),
        ]
        return Prices(source="given", tiers={STANDARD: table, tier: table})


class ModelSettings(Record):
    model: str
    agent: str | None = None
    """The agent that works with this model. If none is given, the provider or the track chooses."""
    base_url: str | None = None
    key_variable: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    reasoning_effort: str | None = None
    thinking: bool = True
    """Anthropic's adaptive thinking. Older models refuse it."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    service_tier: str = STANDARD
    inference_geo: Literal["global", "us", ""] = "global"
    """Anthropic's. Empty leaves it to the account, for models that refuse the setting."""
    training_cutoff: str | None = Field(default=None, pattern=r"^\d{4}-\d\d(-\d\d)?$")


class ModelFile(ModelSettings):
    name: str | None = None
    max_output: int | None = Field(default=None, gt=0)
    context_window: int | None = Field(default=None, gt=0)
    price: GivenPrice | None = None


class ModelSpec(ModelSettings):
    """All that a call depends on but the key."""

    name: str
    max_output: int = 0
    context_window: int = 0
    prices: Prices | None = None
    mode: str | None = None
    """Outside the Lean track: whether it is told to use code, told not to, or neither."""
    folder: str | None = None
    """Where a command runs."""

    @property
    def is_batched(self) -> bool:
        return self.service_tier == BATCH

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def id(self) -> str:
        return self.model.partition("/")[2]
