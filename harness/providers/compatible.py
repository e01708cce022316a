"""Servers that speak OpenAI's Chat Completions API."""

from collections.abc import Sequence

from harness.files import JsonObject
from harness.interfaces.messages import Completion, Entry, Reply, Request, Stop, ToolCall, UserMessage
from harness.interfaces.provider import Client
from harness.providers.faults import StreamReader, cut_short, provider_faults, sdk_timeout
from harness.providers.hosted import HostedProvider
from harness.providers.openai import read_openai_usage
from harness.records.model import ModelSpec
from harness.records.prices import Usage

_STOPS = {"length": Stop.LENGTH, "content_filter": Stop.REFUSAL}
_REASONING = ("reasoning_content", "reasoning")


class Compatible(HostedProvider):
    form = "compatible/ID"
    key_variable, needs_a_key = "COMPATIBLE_API_KEY", False
    default_max_output = 8192

    def connect(self, spec: ModelSpec) -> Client:
        return _Client(spec, self.key(spec))

    def read_usage(self, raw: JsonObject) -> Usage:
        return read_openai_usage(raw)


PROVIDER = Compatible()


class _Client:
    def __init__(self, spec: ModelSpec, key: str) -> None:
        import openai  # It takes seconds to import, and reports load this module.

        self._spec, self._key = spec, key
        # With no key of its own, the SDK would send OPENAI_API_KEY to this other server.
        self._client = openai.AsyncOpenAI(
            api_key=self._key or "none", base_url=spec.base_url, max_retries=0, timeout=sdk_timeout(for_a_stream=True)
        )
        self._client.organization = self._client.project = None

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, request: Request, max_output: int) -> Completion:
        spec = self._spec
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
        system = [{"role": "system", "content": request.system}] if request.system else []
        body = {
            "messages": system + _messages(request.entries),
            "tools": [{"type": "function", "function": function} for function in functions] or None,
            "reasoning_effort": spec.reasoning_effort,
            "temperature": spec.temperature,
            # Some servers know only this older name, and would otherwise write without a limit. OpenAI's refuses it.
            "max_tokens": None if "api.openai.com" in (spec.base_url or "") else max_output,
        }
        with provider_faults(self._key):
            stream = await self._client.chat.completions.create(
                model=spec.id,
                messages=[],
                max_completion_tokens=max_output,
                stream=True,
                stream_options={"include_usage": True},
                extra_body={key: value for key, value in body.items() if value is not None},
            )
            with StreamReader(stream, _has_content, request.on_progress) as reader:
                return _assemble(await reader.read(_is_last), len(request.entries))


def _messages(entries: Sequence[Entry]) -> list[JsonObject]:
    return [
        entry.native[0]
        if isinstance(entry, Reply)
        else {"role": "user", "content": entry.text}
        if isinstance(entry, UserMessage)
        else {"role": "tool", "tool_call_id": entry.call, "content": entry.text}
        for entry in entries
    ]


def _has_content(chunk: JsonObject) -> bool:
    deltas = (choice.get("delta") or {} for choice in chunk.get("choices") or ())
    return any(value for delta in deltas for name, value in delta.items() if name != "role")


def _is_last(chunk: JsonObject) -> bool:
    return bool(chunk.get("usage")) and not chunk.get("choices")


def _assemble(chunks: list[JsonObject], position: int) -> Completion:
    texts = dict.fromkeys(("content", "refusal", *_REASONING), "")
    parts: dict[object, dict[str, str]] = {}
    finish = usage = None
    for chunk in chunks:
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            for key in texts:
                texts[key] += delta.get(key) or ""
            for piece in delta.get("tool_calls") or ():
                part = parts.setdefault(piece.get("index", piece.get("id")), {"id": "", "name": "", "arguments": ""})
                function = piece.get("function") or {}
                part["id"] = part["id"] or piece.get("id") or ""
                part["name"] = part["name"] or function.get("name") or ""
                part["arguments"] += function.get("arguments") or ""
            finish = choice.get("finish_reason") or finish
        if chunk.get("usage") and finish:  # A count from before the end is only a running one.
            usage = chunk["usage"] | {"service_tier": chunk.get("service_tier")}
    if not finish:
        raise cut_short()
    calls = tuple(
        ToolCall(part["id"] or f"call_{position}_{index}", part["name"], part["arguments"])
        for index, part in enumerate(parts.values())
    )
    text = texts["content"] or texts["refusal"]
    message: JsonObject = {"role": "assistant", "content": text or ("" if calls else "(no reply)")}
    message |= {key: texts[key] for key in _REASONING if texts[key]}
    if calls:
        message["tool_calls"] = [_resendable(call) for call in calls]
    stop = Stop.REFUSAL if texts["refusal"] else _STOPS.get(finish, Stop.END)
    reply = Reply(text, calls, stop, texts["reasoning_content"] or texts["reasoning"], (message,))
    return Completion(reply, usage, chunks[-1].get("model") or "")


def _resendable(call: ToolCall) -> JsonObject:
    """Some servers fail on a history that holds arguments which are not JSON."""
    arguments = call.arguments if call.arguments and call.parsed() is not None else "{}"
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
