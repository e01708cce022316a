"""From `--model` to the settings that a campaign freezes."""

import os
import re
import shlex
import shutil
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from harness.errors import BadInput
from harness.models.prices import BATCH, REGIONAL, STANDARD, GivenPrice, Prices, look_up
from harness.settings import Record, TomlFile
from harness.units import parse_usd

_KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "compatible": "COMPATIBLE_API_KEY"}
_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_FORMS = "baseline, anthropic/ID, openai/ID, compatible/ID, command/PROGRAM, or a .toml file"
MODES = ("code", "no-code", "neither")
_UNKNOWN_WINDOW = 128_000


class _Settings(Record):
    model: str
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


class ModelFile(_Settings):
    name: str | None = None
    max_output: int | None = Field(default=None, gt=0)
    context_window: int | None = Field(default=None, gt=0)
    price: GivenPrice | None = None


class ModelSpec(_Settings):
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
    def api(self) -> str:
        return self.model.partition("/")[0]

    @property
    def id(self) -> str:
        return self.model.partition("/")[2]

    def dearest_tokens(self, prompt: int) -> tuple[Decimal, Decimal]:
        """The most that one token in and one token out can cost, in a prompt of at most that size."""
        if self.prices is None:
            return Decimal(0), Decimal(0)
        per_input, per_output = self.prices.dearest(self.service_tier, prompt)
        factor = REGIONAL if self.api == "anthropic" and self.inference_geo != "global" else 1
        return per_input * factor, per_output * factor

    def key(self) -> str:
        """From this process's environment. A compatible server gets one only if it is set for it."""
        variable = self.key_variable or _KEY_VARIABLES.get(self.api, "")
        key = os.environ.get(variable, "").strip()
        if not key and (self.key_variable or self.api in _URLS):
            raise BadInput(f"{self.name} needs an API key. Set the environment variable {variable}.")
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"The key in {variable} holds characters that no key has. Copy it again.")
        return key


def resolve_model(
    argument: str, base_url: str | None = None, price: str | None = None, batch: bool = False
) -> ModelSpec:
    """`base_url` and `price` are the command line's; a model file's own come first."""
    if argument.endswith(".toml"):
        file = TomlFile(Path(argument))
        if "training_cutoff" in file.table:
            file.table["training_cutoff"] = str(file.table["training_cutoff"])
        given = file.read(ModelFile)
    else:
        given = ModelFile(model=argument)
    name, (api, _, model) = given.name or given.model, given.model.partition("/")
    if given.model == "baseline":
        return ModelSpec(model="baseline", name=name)
    given = given.model_copy(update={"service_tier": BATCH}) if batch else given
    if given.service_tier == BATCH and api not in _URLS:
        raise BadInput(f"{name} has no batch API. Only anthropic/ and openai/ models do.")
    if api == "command":
        return _command(given, name)
    if api not in _KEY_VARIABLES or not model:
        raise BadInput(f"Unknown model {given.model!r}. A model is {_FORMS}.")
    url = _url(api, given.base_url or base_url)
    prices, window = _prices(given, price, url)
    window = given.context_window or window or _UNKNOWN_WINDOW
    max_output = given.max_output or min(window // 4, 8192 if api == "compatible" else 32_000)
    if max_output >= window:
        raise BadInput(f"{argument}: max_output must be less than the context window of {window:,} tokens.")
    settings: dict[str, Any] = {key: value for key, value in given if key in _Settings.model_fields} | {"base_url": url}
    return ModelSpec(**settings, name=name, max_output=max_output, context_window=window, prices=prices)


def in_modes(models: list[ModelSpec], modes: list[str]) -> list[ModelSpec]:
    """Each mode of a model counts as a model of its own."""
    if unknown := [mode for mode in modes if mode not in MODES]:
        raise BadInput(f"There is no mode {unknown[0]!r}. The modes are {', '.join(MODES)}.")
    names = {mode: f" ({mode})" * (len(set(modes)) > 1) for mode in modes}
    each = [m.model_copy(update={"mode": mode, "name": m.name + end}) for m in models for mode, end in names.items()]
    return each or models


def _command(given: ModelFile, name: str) -> ModelSpec:
    try:
        program = shlex.split(given.model.removeprefix("command").removeprefix("/"))[0]
    except (ValueError, IndexError):
        raise BadInput(f"{given.model!r} is not a command. Write it as 'command/python3 solver.py'.") from None
    if not shutil.which(program):
        raise BadInput(f"Cannot run {program!r}: there is no such program. An absolute path follows `command/` whole.")
    return ModelSpec(model=given.model, name=name, training_cutoff=given.training_cutoff, folder=str(Path.cwd()))


def corrected_prices(registered: dict[str, Any], price: str | None) -> Prices:
    """For a model as it was registered: from a model file, from `IN,OUT`, or else today's list price."""
    given = ModelFile(model=registered["model"], service_tier=registered["service_tier"])
    if price and price.endswith(".toml"):
        given, price = given.model_copy(update={"price": (file := TomlFile(Path(price))).read(ModelFile).price}), None
        if given.price is None:
            raise file.error([], "it has no `price`.")
    return _prices(given, price, registered["base_url"])[0]


def _url(api: str, given: str | None) -> str:
    if api == "compatible" and not given:
        raise BadInput("A compatible/ model needs its server's address, such as --base-url http://127.0.0.1:8080/v1.")
    url = (given or os.environ.get(f"{api.upper()}_BASE_URL") or _URLS[api]).strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadInput("The base URL must look like http://HOST:PORT/PATH or https://HOST/PATH.")
    if parts.username or parts.password or parts.query:
        raise BadInput("The base URL goes on the record, so it cannot hold a password or a query. Use a key variable.")
    return url.rstrip("/").removesuffix("/v1") if api == "anthropic" else url.rstrip("/")


def _prices(given: ModelFile, flag: str | None, url: str) -> tuple[Prices, int | None]:
    api, _, model = given.model.partition("/")
    listed, window = (api in _URLS and look_up(api, model)) or (None, None)
    if price := given.price or (flag is not None and _price_flag(flag)):
        return price.prices(api, given.service_tier), window
    if listed is None:
        raise BadInput(
            f"No price is known for {given.model}, so its cost could not be capped. Check the name, or give the price "
            "with --price IN,OUT (dollars per million tokens; 0,0 for a free server) or in a model file."
        )
    if given.service_tier not in listed.tiers:
        known = ", ".join(listed.tiers)
        raise BadInput(f"No price is known for {given.model} in the tier {given.service_tier!r}. Known: {known}.")
    regional = re.fullmatch(r"\w+\.api\.openai\.com", urlsplit(url).hostname or "")
    return listed.scaled(REGIONAL) if regional else listed, window


def _price_flag(text: str) -> GivenPrice:
    try:
        sent, made = map(parse_usd, text.split(","))
    except ValueError:
        raise BadInput(f"--price: {text!r} is not IN,OUT in dollars per million tokens, such as 3,15.") from None
    return GivenPrice(input=sent, output=made)
