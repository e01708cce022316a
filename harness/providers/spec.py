"""From `--model` to the settings that a campaign freezes."""

from collections.abc import Sequence
from pathlib import Path

from harness.errors import BadInput
from harness.inputs.quantities import parse_usd
from harness.inputs.settings import TomlFile
from harness.interfaces.registries import PROVIDERS
from harness.interfaces.user_files import made_absolute
from harness.providers.families import family_of
from harness.providers.hosted import HostedProvider
from harness.records.budget import Budget
from harness.records.model import GivenPrice, ModelFile, ModelSpec
from harness.records.prices import BATCH, Prices

_ABOUT_THE_SERVER = {
    "base_url",
    "region",
    "inference_geo",
    "key_variable",
    "headers",
    "secret_headers",
}
HIGHEST_EFFORT = "highest"
"""As a reasoning effort, this stands for the top level of whichever model it is applied to."""
MODES = ("code", "no-code", "neither")


def resolve_model(
    argument: str, base_url: str | None = None, price: str | None = None, batch: bool = False
) -> ModelSpec:
    """Read `--model`. `base_url` and `price` are the command line's, and a model file's own come first."""
    return _resolved(_given(argument), base_url, price, batch)


def resolve_models(
    arguments: Sequence[str], base_url: str | None, price: str | None, batch: bool = False
) -> list[ModelSpec]:
    """Read several `--model`, and refuse an address or a price that can be meant for only some of them."""
    given = list(map(_given, arguments))
    models = [_resolved(each, base_url, price, batch) for each in given]
    paid = [(each, model) for each, model in zip(given, models, strict=True) if model.prices]
    if base_url:
        _require_one_provider([model for each, model in paid if not each.base_url])
    if price:
        _require_no_listed_price([model for each, model in paid if not each.price])
    return models


def _require_one_provider(models: Sequence[ModelSpec]) -> None:
    providers = sorted({model.provider for model in models})
    if len(providers) > 1:
        raise BadInput(
            f"--base-url would send the keys of {' and '.join(providers)} to one server. Give the address in a model "
            "file for each model that needs it."
        )


def _require_no_listed_price(models: Sequence[ModelSpec]) -> None:
    """A cap does not hold for a model that is counted at a cheaper one's price."""
    if len({model.model for model in models}) < 2:
        return
    for model in models:
        provider = PROVIDERS.get(model.provider)
        url = model.base_url or ""
        if isinstance(provider, HostedProvider) and provider.listed_prices(model.id, url):
            raise BadInput(
                f"--price would also replace the listed price of {model.model}. Give the price in a model file for "
                "each model that needs it."
            )


def _resolved(given: ModelFile, base_url: str | None, price: str | None, batch: bool) -> ModelSpec:
    provider = PROVIDERS.find(given.model.partition("/")[0])
    if provider is None:
        forms = ", ".join(each.form for each in PROVIDERS.all())
        raise BadInput(f"Unknown model {given.model!r}. A model is {forms}, or a .toml file.")
    if batch:
        given = given.model_copy(update={"service_tier": BATCH})
    if given.service_tier == BATCH and not provider.has_batches:
        able = " and ".join(
            f"{name}/" for name in PROVIDERS.names() if PROVIDERS.get(name).has_batches
        )
        raise BadInput(f"{given.name or given.model} has no batch API. Only {able} models do.")
    return _with_a_named_level(
        provider.resolve(given, base_url, None if price is None else _price_flag(price))
    )


def under_budget(model: ModelSpec, budget: Budget) -> ModelSpec:
    """Give a paid model the budget's reasoning effort and its model for helpers."""
    if model.prices is None:
        return model
    helper = None
    if budget.helper_model:
        given = _given(budget.helper_model)
        if given.model.partition("/")[0] == model.provider and not (given.base_url or given.region):
            given = given.model_copy(
                update=model.model_dump(include=_ABOUT_THE_SERVER - given.model_fields_set)
            )
        helper = _resolved(given, None, None, batch=False)
        if helper.prices is None or helper.is_batched:
            raise BadInput(
                f"helper_model: {helper.name} cannot help, since it cannot use tools turn by turn."
            )
        helper = _with_effort(helper, budget)
        if helper.name == model.name:
            helper = helper.model_copy(update={"name": f"{helper.name} (helper)"})
    return _with_effort(model, budget).model_copy(update={"helper": helper})


def _with_effort(model: ModelSpec, budget: Budget) -> ModelSpec:
    """A model file's own effort comes first, and an empty one means that none is sent."""
    if model.reasoning_effort is not None or not family_of(model.id).takes_effort:
        return model
    return _with_a_named_level(
        model.model_copy(update={"reasoning_effort": budget.reasoning_effort})
    )


def _with_a_named_level(model: ModelSpec) -> ModelSpec:
    """Replace `highest` by the provider's own name for that level, which is what a campaign records and sends."""
    if model.reasoning_effort != HIGHEST_EFFORT:
        return model
    family = family_of(model.id)
    level = family.highest_effort if family.takes_effort else ""
    if level == "max" and model.provider == "compatible":
        # OpenAI's Chat Completions stops at `xhigh`, and an unknown server may stop at `high`.
        level = "xhigh" if "gpt-" in model.id.lower() else "high"
    return model.model_copy(update={"reasoning_effort": level})


def _given(argument: str) -> ModelFile:
    if argument.lower().endswith(".toml"):
        return _read_model_file(Path(argument))
    return ModelFile(model=argument)


def _read_model_file(path: Path) -> ModelFile:
    file = TomlFile(path)
    if "training_cutoff" in file.table:
        file.table["training_cutoff"] = str(file.table["training_cutoff"])
    given = file.read(ModelFile)
    if given.agent:
        return given.model_copy(update={"agent": made_absolute(given.agent, path.parent)})
    return given


def in_modes(models: list[ModelSpec], modes: list[str]) -> list[ModelSpec]:
    """Each mode of a model counts as a model of its own."""
    unknown = [mode for mode in modes if mode not in MODES]
    if unknown:
        raise BadInput(f"There is no mode {unknown[0]!r}. The modes are {', '.join(MODES)}.")
    names = {mode: f" ({mode})" if len(set(modes)) > 1 else "" for mode in modes}
    each = [
        m.model_copy(update={"mode": mode, "name": m.name + end})
        for m in models
        for mode, end in names.items()
    ]
    return each or models


def corrected_prices(registered: ModelSpec, price: str | None) -> Prices:
    """Return a registered model's prices from a model file, from `IN,OUT`, or else from today's list."""
    provider = PROVIDERS.get(registered.provider)
    if not isinstance(provider, HostedProvider):
        raise BadInput(f"{registered.name} has no price to correct.")
    if price and price.lower().endswith(".toml"):
        given = _read_model_file(Path(price)).price
        if given is None:
            raise BadInput(f"{price}: it has no `price`.")
    else:
        given = None if price is None else _price_flag(price)
    return provider.prices_for(registered, given, registered.base_url or "")[0]


def _price_flag(text: str) -> GivenPrice:
    try:
        sent, made = map(parse_usd, text.split(","))
    except ValueError:
        raise BadInput(
            f"--price: {text!r} is not IN,OUT in dollars per million tokens, such as 3,15."
        ) from None
    return GivenPrice(input=sent, output=made)
