"""Trying a model with two tiny calls, so that a mismatch with its provider shows before a campaign."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from decimal import Decimal

from harness.errors import BadInput
from harness.inputs.quantities import show_usd
from harness.interfaces.messages import (
    Completion,
    Entry,
    ProviderFault,
    Reply,
    Request,
    Stop,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from harness.interfaces.provider import Client
from harness.interfaces.registries import PROVIDERS
from harness.metering.bounds import fresh_bound
from harness.metering.budgets import load_budget
from harness.metering.call_costs import usage_cost
from harness.metering.calls import LEAST_ASSUMED_OUTPUT
from harness.providers.spec import resolve_model, under_budget
from harness.providers.usage import read_usage, worst_case
from harness.records.events import now_ms
from harness.records.model import ModelSpec
from harness.records.prices import Span
from harness.runner.delivery import choose_delivery
from harness.services.checking.doctor import Finding
from harness.timeouts import awake_timeout

_MAX_OUTPUT = 32_000
"""Reasoning counts as output, and at its highest effort a model may reason at length even about this task."""
_FIRST_PROMPT = 12_000
_SECONDS_OF_SILENCE = 600
_SYSTEM = "You are testing a connection."
_NUMBER = "4817"
_TOOL = ToolSpec(
    "look_up",
    "Look a number up by its name.",
    {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
)
_TASK = "Call look_up once for the name `trial`. Then reply with the number alone."


async def try_model(
    name: str, base_url: str | None, price: str | None, confirm: Callable[[Decimal], None]
) -> list[Finding]:
    """The model is set up as under `frontier`. `confirm` is given the worst case, and may raise to refuse it."""
    spec = under_budget(resolve_model(name, base_url, price), load_budget("frontier"))
    provider = PROVIDERS.get(spec.provider)
    provider.key(spec)
    if spec.prices is None or not choose_delivery([spec]).takes_turns:
        raise BadInput(
            f"{spec.name} does not take turns with tools through an API, so there is nothing to try."
        )
    limit = _output_limit(spec)
    first_call = worst_case(spec, _FIRST_PROMPT, limit)
    second_call = worst_case(spec, _longest_second_prompt(limit), limit)
    confirm(first_call + second_call)
    client = provider.connect(spec)
    if client is None:
        raise BadInput(f"{spec.name} has no model to call.")
    try:
        return [finding async for finding in _converse(spec, client, limit)]
    finally:
        await client.close()


def _output_limit(spec: ModelSpec) -> int:
    if "max_output" in spec.assumed:
        # A campaign lowers an assumed limit as far as this if the server refuses it, but the trial has one try.
        return min(LEAST_ASSUMED_OUTPUT, spec.max_output)
    return min(_MAX_OUTPUT, spec.max_output)


def _longest_second_prompt(limit: int) -> int:
    """The second call sends the first reply back, with its reasoning, and each byte of that counts as a token."""
    return _FIRST_PROMPT + 2 * limit


async def _converse(spec: ModelSpec, client: Client, limit: int) -> AsyncIterator[Finding]:
    entries: list[Entry] = [UserMessage(_TASK)]
    bill, reply = await _call(spec, client, entries, limit, "first call")
    yield bill
    if reply is None:
        return
    usable = [call.name for call in reply.calls if call.parsed() is not None]
    if usable[:1] != [_TOOL.name]:
        yield Finding("missing", "tools", _why_no_tool_call(reply, limit))
        return
    entries += [reply, *(ToolResult(call.id, _NUMBER) for call in reply.calls)]
    bill, reply = await _call(spec, client, entries, limit, "second call")
    yield bill
    if reply is None:
        return
    if _NUMBER in reply.text:
        yield Finding("ok", "tools", f"{spec.name} called a tool and read its result")
    else:
        said = reply.text[:200]
        yield Finding(
            "note", "tools", f"The result was taken, but the model did not repeat it: {said!r}"
        )


async def _call(
    spec: ModelSpec, client: Client, entries: list[Entry], limit: int, part: str
) -> tuple[Finding, Reply | None]:
    """Return what one call shows, and its reply if the trial can go on."""
    request = Request(_SYSTEM, entries, [_TOOL])
    bound = fresh_bound(request)
    if bound > _longest_second_prompt(limit):
        why = "It was not made: the first reply was too long for the agreed cost."
        return Finding("missing", part, why), None
    try:
        async with awake_timeout(_SECONDS_OF_SILENCE) as start_afresh:
            completion = await client.complete(replace(request, on_progress=start_afresh), limit)
    except (ProviderFault, TimeoutError) as fault:
        why = str(fault) or f"The reply made no progress for {_SECONDS_OF_SILENCE} seconds."
        return Finding("missing", part, why), None
    bill = _read_bill(spec, completion, part, worst_case(spec, bound, limit))
    if bill.state != "ok":
        return bill, None
    return bill, completion.reply


def _why_no_tool_call(reply: Reply, limit: int) -> str:
    if reply.stop is Stop.LENGTH:
        return (
            f"The reply was cut off at the trial's limit of {limit:,} tokens, before any tool call. "
            "A model file can set a lower reasoning_effort."
        )
    return f"The model made no usable tool call. It said: {reply.text[:200]!r}"


def _read_bill(spec: ModelSpec, completion: Completion, part: str, reserved: Decimal) -> Finding:
    if spec.prices is None or (usage := read_usage(spec, completion.usage)) is None:
        return Finding(
            "missing",
            part,
            f"Its usage cannot be read, so calls would stay unconfirmed: {completion.usage}",
        )
    now = now_ms()
    cost = usage_cost(replace(usage, during=Span(now, now)), spec.prices)
    counts = (
        f"{usage.prompt:,} tokens in ({usage.cache_read:,} from the cache) and {usage.output:,} out"
    )
    detail = (
        f"{counts} cost ${cost.normalize():f}, from {completion.version or spec.id}\n"
        f"at prices: {spec.prices.source}"
    )
    if cost > reserved:
        return Finding(
            "missing",
            part,
            f"{detail}\nThat is over the {show_usd(reserved)} that would be reserved for it.",
        )
    return Finding("ok", part, detail)
