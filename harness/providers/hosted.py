"""What providers with an address, a key and a price for each token have in common."""

import os
from decimal import Decimal
from urllib.parse import urlsplit

from harness.errors import BadInput
from harness.files import JsonObject
from harness.interfaces.provider import Provider
from harness.records.model import GivenPrice, ModelFile, ModelSettings, ModelSpec, WriteFactors
from harness.records.prices import Prices

_UNKNOWN_WINDOW = 128_000


class HostedProvider(Provider):
    key_variable = ""
    needs_a_key = True
    default_url: str | None = None
    url_variable = ""
    default_max_output = 32_000
    write_factors: WriteFactors = (Decimal(1), Decimal(1))
    """These fill in the cache-write rates that a source of prices leaves out."""

    def listed_prices(self, model: str, url: str) -> tuple[Prices, int | None] | None:
        """Return today's prices and the context window, if they are known."""
        return None

    def resolve(self, given: ModelFile, base_url: str | None, price: GivenPrice | None) -> ModelSpec:
        if not given.model.partition("/")[2]:
            raise BadInput(f"Unknown model {given.model!r}. Write it as {self.form}.")
        url = self.checked_url(given.base_url or base_url)
        prices, window = self.prices_for(given, given.price or price, url)
        window = given.context_window or window or _UNKNOWN_WINDOW
        max_output = given.max_output or min(window // 4, self.default_max_output)
        if max_output >= window:
            raise BadInput(f"{given.model}: max_output must be less than the context window of {window:,} tokens.")
        settings: JsonObject = given.model_dump(include=set(ModelSettings.model_fields)) | {"base_url": url}
        return ModelSpec(
            **settings, name=given.name or given.model, max_output=max_output, context_window=window, prices=prices
        )

    def prices_for(self, given: ModelSettings, price: GivenPrice | None, url: str) -> tuple[Prices, int | None]:
        """Return the given price or else the listed one, and the listed context window."""
        listed, window = self.listed_prices(given.model.partition("/")[2], url) or (None, None)
        if price:
            return price.prices(self.write_factors, given.service_tier), window
        if listed is None:
            raise BadInput(
                f"No price is known for {given.model}, so its cost could not be capped. Check the name, or give the "
                "price with --price IN,OUT (dollars per million tokens; 0,0 for a free server) or in a model file."
            )
        if given.service_tier not in listed.tiers:
            known = ", ".join(listed.tiers)
            raise BadInput(f"No price is known for {given.model} in the tier {given.service_tier!r}. Known: {known}.")
        return listed, window

    def checked_url(self, given: str | None) -> str:
        if not (url := (given or os.environ.get(self.url_variable) or self.default_url or "").strip()):
            prefix = self.form.partition("/")[0]
            raise BadInput(
                f"A {prefix}/ model needs its server's address, such as --base-url http://127.0.0.1:8080/v1."
            )
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise BadInput("The base URL must look like http://HOST:PORT/PATH or https://HOST/PATH.")
        if parts.username or parts.password or parts.query:
            raise BadInput(
                "The base URL goes on the record, so it cannot hold a password or a query. Use a key variable."
            )
        return url.rstrip("/")

    def key(self, spec: ModelSpec) -> str:
        variable = spec.key_variable or self.key_variable
        key = os.environ.get(variable, "").strip()
        if not key and (spec.key_variable or self.needs_a_key):
            raise BadInput(f"{spec.name} needs an API key. Set the environment variable {variable}.")
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"The key in {variable} holds characters that no key has. Copy it again.")
        return key
