"""Passing an outside agent's own request on, with the registered model, the registered prices and an output limit."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from harness.files import JsonObject
from harness.interfaces.messages import Api, Completion, ToolCall
from harness.interfaces.provider import Client
from harness.interfaces.registries import PROVIDERS
from harness.providers import anthropic, anthropic_messages
from harness.providers.chat import ChatProvider
from harness.providers.chat_stream import Streamed, read_reply
from harness.providers.cloud_betas import betas_for
from harness.providers.faults import OnEvent
from harness.providers.hosted import with_additions
from harness.providers.openai import OpenAIClient, tier_of
from harness.records.model import ModelSpec

_LEAST_THINKING = 1024
_INPUT_FIELDS = {
    "custom_tool_call": "input",
    "tool_search_call": "arguments",
    "local_shell_call": "action",
    "apply_patch_call": "operation",
}


@dataclass(frozen=True)
class Relayed:
    """A request that the proxy has admitted."""

    api: Api
    body: JsonObject
    headers: Mapping[str, str]
    input_bound: int = 0
    on_event: OnEvent = lambda _: None

    async def send(
        self, client: Client, spec: ModelSpec, limit: int, on_progress: Callable[[], None]
    ) -> Completion:
        """Make exactly one call. It is streamed, whatever the agent asked for."""
        if isinstance(client, anthropic.MessagesClient):
            fields = {
                "max_tokens": limit,
                **_thinking_within(self.body, limit),
                **anthropic_messages.pricing_fields(spec),
            }
            return await client.send(
                self._with(spec, fields), on_progress, self.on_event, self._headers(spec)
            )
        assert isinstance(client, OpenAIClient)
        provider = PROVIDERS.get(spec.provider)
        fields = {"service_tier": tier_of(spec)}
        if isinstance(provider, ChatProvider):
            fields = {"service_tier": None, **provider.pricing_fields(spec, self.input_bound)}
        if self.api is Api.RESPONSES:
            body = self._with(spec, fields | {"max_output_tokens": limit, "store": False})
            completion = await client.respond(body, on_progress, self.on_event, self.headers)
            return _with_every_call(completion)
        if isinstance(provider, ChatProvider):
            usual = provider.limit_field(spec)
        else:
            usual = "max_completion_tokens"
        fields |= {
            "max_tokens": None,
            "max_completion_tokens": None,
            spec.limit_field or usual: limit,
        }
        fields["stream_options"] = {"include_usage": True}

        def read(streamed: Streamed) -> Completion:
            if isinstance(provider, ChatProvider):
                provider.adapt_reply(spec, streamed)
            return read_reply(streamed, 0)

        return await client.chat(self._with(spec, fields), read, on_progress, self.on_event)

    async def count_tokens(self, client: Client, spec: ModelSpec) -> JsonObject:
        """Ask the provider how many tokens the request has. That is free, so it is not metered."""
        body = self.body | {"model": spec.deployment or spec.id}
        if isinstance(client, anthropic.MessagesClient):
            return await client.post("/v1/messages/count_tokens", body, self._headers(spec))
        assert isinstance(client, OpenAIClient)
        return await client.post("/responses/input_tokens", body)

    def _with(self, spec: ModelSpec, fields: JsonObject) -> JsonObject:
        fixed = {"model": spec.deployment or spec.id, "stream": True}
        if spec.temperature is not None:
            fields = fields | {"temperature": spec.temperature}
        return with_additions(self.body | fields | fixed, spec.body)

    def _headers(self, spec: ModelSpec) -> Mapping[str, str]:
        """Return the agent's version of Anthropic's API, and its beta flags beside those of the model file."""
        headers = dict(self.headers)
        asked = [flag.strip() for flag in headers.pop("anthropic-beta", "").split(",")]
        flags = betas_for(spec.provider, filter(None, asked))
        if flags:
            own = [
                value for name, value in spec.headers.items() if name.lower() == "anthropic-beta"
            ]
            headers["anthropic-beta"] = ",".join([*own, *flags])
        return headers


def _with_every_call(completion: Completion) -> Completion:
    """Add the calls of tools that are no functions, such as Codex's code mode, so that transcripts show them."""
    others = [
        ToolCall(
            item.get("call_id", ""),
            item.get("name") or item["type"].removesuffix("_call"),
            _input_of(item),
        )
        for item in completion.reply.native
        if item["type"] in _INPUT_FIELDS
    ]
    reply = replace(completion.reply, calls=(*completion.reply.calls, *others))
    return replace(completion, reply=reply)


def _input_of(call: JsonObject) -> str:
    value = call.get(_INPUT_FIELDS[call["type"]], "")
    if isinstance(value, str):
        return value
    return json.dumps(value)


def _thinking_within(body: JsonObject, limit: int) -> JsonObject:
    """A fixed budget for thinking must be below the output limit, which may have been lowered."""
    thinking = body.get("thinking")
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    if not isinstance(budget, int) or budget < limit:
        return {}
    return {
        "thinking": body["thinking"] | {"budget_tokens": limit - 1}
        if limit > _LEAST_THINKING
        else None
    }
