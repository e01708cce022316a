"""OpenAI's Chat Completions API, which many providers speak. Each adapts the request and the reply to its own rules."""

import time
from collections.abc import Sequence

from harness.files import JsonObject
from harness.interfaces.messages import Completion, Entry, Reply, Request, UserMessage
from harness.interfaces.provider import Client
from harness.providers.chat_stream import Streamed, assemble, has_content, is_last, read_reply
from harness.providers.faults import StreamReader, provider_faults, sdk_timeout
from harness.providers.hosted import HostedProvider, headers_of, secrets_of, with_additions
from harness.providers.openai import for_another_company, open_stream, read_openai_usage
from harness.providers.price_list import look_up
from harness.records.model import ModelSpec
from harness.records.prices import Prices, Usage


class ChatProvider(HostedProvider):
    vendor: str | None = None
    """Its name in the price list."""
    has_tiers = False

    def listed_prices(self, model: str, url: str) -> tuple[Prices, int | None] | None:
        if self.vendor is None:
            return None
        return look_up(self.vendor, model, self.write_factors, unlisted_writes_are_free=False)

    def connect(self, spec: ModelSpec) -> Client:
        return _Client(self, spec, self.key(spec))

    def read_usage(self, raw: JsonObject) -> Usage:
        return read_openai_usage(raw)

    def limit_field(self, spec: ModelSpec) -> str:
        """Name the output limit. Some servers ignore the newer name and write without end, and some refuse both."""
        return "max_tokens"

    def adapt_request(self, spec: ModelSpec, request: Request, body: JsonObject) -> None:
        """Change `body`, which is in OpenAI's form, to what this provider takes. Its messages must not be edited."""

    def adapt_reply(self, spec: ModelSpec, streamed: Streamed) -> None:
        """Change `streamed` to OpenAI's form, but keep what this provider needs to be sent back."""


class _Client:
    def __init__(self, provider: ChatProvider, spec: ModelSpec, key: str) -> None:
        import openai  # It takes seconds to import, and reports load this module.

        self._provider, self._spec, self._secrets = provider, spec, secrets_of(spec, key)
        # With no key of its own, the SDK would send OPENAI_API_KEY to this other server.
        make_client = for_another_company(openai.AsyncOpenAI, api_key=key or "none", base_url=spec.base_url)
        self._client = make_client(max_retries=0, timeout=sdk_timeout(), default_headers=headers_of(spec))

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, request: Request, max_output: int) -> Completion:
        body, streamed = self._body(request, max_output), Streamed(started=time.time())
        with provider_faults(*self._secrets):
            stream = await open_stream(self._client, "/chat/completions", body)
            with StreamReader(stream, has_content, request.on_progress) as reader:
                assemble(await reader.read(is_last), streamed)
                self._provider.adapt_reply(self._spec, streamed)
                return read_reply(streamed, len(request.entries))

    def _body(self, request: Request, max_output: int) -> JsonObject:
        spec = self._spec
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
        system = [{"role": "system", "content": request.system}] if request.system else []
        body: JsonObject = {
            "model": spec.id,
            "messages": system + _messages(request.entries),
            "tools": [{"type": "function", "function": function} for function in functions] or None,
            "reasoning_effort": spec.reasoning_effort or None,
            "temperature": spec.temperature,
            "stream_options": {"include_usage": True},
            spec.limit_field or self._provider.limit_field(spec): max_output,
        }
        self._provider.adapt_request(spec, request, body)
        return with_additions(body, spec.body)


def _messages(entries: Sequence[Entry]) -> list[JsonObject]:
    def message(entry: Entry) -> JsonObject:
        if isinstance(entry, Reply):
            return entry.native[0]
        if isinstance(entry, UserMessage):
            return {"role": "user", "content": entry.text}
        return {"role": "tool", "tool_call_id": entry.call, "content": entry.text}

    return list(map(message, entries))
