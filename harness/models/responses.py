"""OpenAI's Responses API."""

from collections.abc import Sequence
from typing import Any

import openai

from harness.models.faults import STREAM_TIMEOUT, TIMEOUT, StreamReader, classify, cut_short, provider_faults
from harness.models.prices import STANDARD
from harness.models.protocol import Completion, Entry, Reply, Request, Said, Stop, ToolCall
from harness.models.spec import ModelSpec

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "error")


class ResponsesModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.key = spec, spec.key()
        self.client = openai.AsyncOpenAI(api_key=self.key, base_url=spec.base_url, max_retries=0, timeout=TIMEOUT)

    async def close(self) -> None:
        await self.client.close()

    async def complete(self, request: Request, max_output: int) -> Completion:
        body = response_body(self.spec, request)
        with provider_faults(self.key):
            stream = await self.client.responses.create(
                model=self.spec.id, max_output_tokens=max_output, stream=True, extra_body=body, timeout=STREAM_TIMEOUT
            )
            with StreamReader(stream, _has_content, request.on_progress) as reader:
                return _assemble(await reader.read(lambda event: event["type"] in _LAST_EVENTS), max_output)


def _has_content(event: dict[str, Any]) -> bool:
    return "output_index" in event or bool((event.get("response") or {}).get("output"))


def _assemble(events: list[dict[str, Any]], max_output: int) -> Completion:
    if not events or events[-1]["type"] not in _LAST_EVENTS:
        raise cut_short()
    if events[-1]["type"] == "error":
        raise classify(str(events[-1]))
    # Only these are sure to hold the encrypted reasoning whole.
    items = [event["item"] for event in events if event["type"] == "response.output_item.done"]
    response = events[-1]["response"]
    return read_response(response | {"output": max(items, response.get("output") or [], key=len)}, max_output)


def response_body(spec: ModelSpec, request: Request) -> dict[str, Any]:
    tools = [
        {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema,
            "strict": False,
        }
        for tool in request.tools
    ]
    body = {
        "input": _items(request.entries),
        "instructions": request.system or None,
        "tools": tools or None,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "service_tier": "default" if spec.service_tier == STANDARD else spec.service_tier,
        "prompt_cache_key": request.cache_key or None,
        "reasoning": {"effort": spec.reasoning_effort} if spec.reasoning_effort else None,
        "temperature": spec.temperature,
    }
    return {key: value for key, value in body.items() if value is not None}


def _items(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    items: list[dict[str, Any]] = []
    for entry in entries:
        if isinstance(entry, Reply):
            items += entry.native
        elif isinstance(entry, Said):
            items.append({"role": "user", "content": entry.text})
        else:
            items.append({"type": "function_call_output", "call_id": entry.call, "output": entry.text})
    return items


def read_response(response: dict[str, Any], max_output: int) -> Completion:
    usage = response["usage"] | {"service_tier": response.get("service_tier")} if response.get("usage") else None
    if response.get("status") in ("failed", "cancelled"):
        raise classify(str(response.get("error") or response["status"]), usage=usage)
    native, calls, texts, thoughts, refused = [], [], [], [], False
    for item in response["output"]:
        if item["type"] == "function_call":
            calls.append(call := ToolCall(item["call_id"], item["name"], item.get("arguments") or ""))
            item = item if call.arguments and call.parsed() is not None else item | {"arguments": "{}"}
        elif item["type"] == "message":
            texts += [part.get("text") or part.get("refusal") or "" for part in item.get("content") or ()]
            refused |= any(part["type"] == "refusal" for part in item.get("content") or ())
        elif item["type"] == "reasoning":
            thoughts += [part.get("text") or "" for part in (item.get("summary") or item.get("content") or ())]
        native.append({key: value for key, value in item.items() if value is not None})
    while native and native[-1]["type"] == "reasoning":  # The API refuses reasoning that leads to nothing.
        native.pop()
    # llama.cpp says "completed" for a reply that it cut off.
    cut = response.get("status") == "incomplete" or (not calls and (usage or {}).get("output_tokens") == max_output)
    refused |= (response.get("incomplete_details") or {}).get("reason") == "content_filter"
    stop = Stop.REFUSAL if refused else Stop.LENGTH if cut else Stop.END
    reply = Reply("\n".join(texts), tuple(calls), stop, "\n".join(thoughts), tuple(native))
    return Completion(reply, usage, response.get("model") or "")
