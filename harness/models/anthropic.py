"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from typing import Any

import anthropic

from harness.models.faults import STREAM_TIMEOUT, TIMEOUT, StreamReader, cut_short, provider_faults
from harness.models.protocol import Completion, Entry, Reply, Request, Said, Stop, ToolCall
from harness.models.spec import ModelSpec

_CACHE = {"type": "ephemeral"}
_STOPS = {
    "max_tokens": Stop.LENGTH,
    "model_context_window_exceeded": Stop.LENGTH,
    "pause_turn": Stop.LENGTH,
    "server_timeout": Stop.LENGTH,
    "refusal": Stop.REFUSAL,
    "schema_enforcement_failed": Stop.INVALID,
}
_DELTAS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


class AnthropicModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.key = spec, spec.key()
        self.client = anthropic.AsyncAnthropic(api_key=self.key, base_url=spec.base_url, max_retries=0, timeout=TIMEOUT)
        self.client.auth_token = None  # Or the SDK would also send a token that it found in the environment.

    async def close(self) -> None:
        await self.client.close()

    async def complete(self, request: Request, max_output: int) -> Completion:
        body = message_body(self.spec, request)
        with provider_faults(self.key):
            # `extra_body` skips the SDK's typed walk over the history, which would cost more than the rest of a step.
            stream = await self.client.messages.create(
                model=self.spec.id,
                max_tokens=max_output,
                messages=[],
                stream=True,
                extra_body=body,
                timeout=STREAM_TIMEOUT,
            )
            with StreamReader(stream, _has_content, request.on_progress) as reader:
                return read_message(_assemble(await reader.read(lambda event: event["type"] == "message_stop")))


def _has_content(event: dict[str, Any]) -> bool:
    return bool(event["type"].startswith("content_block"))


def message_body(spec: ModelSpec, request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {"messages": _messages(request.entries)}
    body["service_tier"] = "auto" if spec.service_tier == "priority" else "standard_only"
    if request.system:
        body["system"] = request.system
    if request.tools:
        body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools
        ]
        last = body["messages"][-1]["content"]  # A single question is never read again, so it is not cached.
        last[-1] = last[-1] | {"cache_control": _CACHE}
    optional = {
        "thinking": {"type": "adaptive"} if spec.thinking else None,
        "output_config": {"effort": spec.reasoning_effort} if spec.reasoning_effort else None,
        "inference_geo": spec.inference_geo or None,
        "speed": "fast" if spec.service_tier == "fast" else None,
        "temperature": spec.temperature,
    }
    return body | {key: value for key, value in optional.items() if value is not None}


def _messages(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for entry in entries:
        if isinstance(entry, Reply):
            messages.append({"role": "assistant", "content": entry.native})
            continue
        if not messages or messages[-1]["role"] != "user":
            messages.append({"role": "user", "content": []})
        messages[-1]["content"].append(
            {"type": "text", "text": entry.text}
            if isinstance(entry, Said)
            else {"type": "tool_result", "tool_use_id": entry.call, "content": entry.text, "is_error": entry.is_error}
        )
    return messages


def _assemble(events: list[dict[str, Any]]) -> dict[str, Any]:
    """A stream can close cleanly but early, so its last event is required."""
    if not events or events[-1]["type"] != "message_stop":
        raise cut_short()
    message: dict[str, Any] = {}
    blocks: dict[int, dict[str, Any]] = {}
    for event in events:
        if event["type"] == "message_start":
            message = event["message"] | {"usage": None, "opening_usage": event["message"].get("usage") or {}}
        elif event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            block, delta = blocks[event["index"]], event["delta"]
            if field := "partial_json" if delta["type"] == "input_json_delta" else _DELTAS.get(delta["type"]):
                block[field] = (block.get(field) or "") + delta[field]
        elif event["type"] == "message_delta":
            message["stop_reason"] = event["delta"].get("stop_reason") or message.get("stop_reason")
            # These are running totals. Without them, the opening count of output tokens would be far too low.
            if totals := {key: value for key, value in (event.get("usage") or {}).items() if value is not None}:
                message["usage"] = (message["usage"] or message["opening_usage"]) | totals
    if not message.get("stop_reason"):
        raise cut_short()
    return message | {"content": list(blocks.values())}


def read_message(message: dict[str, Any]) -> Completion:
    native, calls = [], []
    for block in message["content"]:
        if block["type"] == "tool_use":
            arguments = block.get("partial_json") or json.dumps(block.get("input") or {})
            calls.append(call := ToolCall(block["id"], block["name"], arguments))
            native.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed() or {}})
        elif block["type"] == "text" and block["text"].strip():
            native.append({"type": "text", "text": block["text"]})
        elif block["type"] == "redacted_thinking" or (block["type"] == "thinking" and block.get("signature")):
            native.append(block)
    if not native or "thinking" in native[-1]["type"]:  # The API refuses such a message in a history.
        native.append({"type": "text", "text": "(no reply)"})
    text, thinking = ("\n".join(filter(None, (b.get(key) for b in message["content"]))) for key in ("text", "thinking"))
    reply = Reply(text, tuple(calls), _STOPS.get(message["stop_reason"], Stop.END), thinking, tuple(native))
    return Completion(reply, message.get("usage"), message.get("model") or "")
