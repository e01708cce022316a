"""The batch APIs of OpenAI and Anthropic. Each batch has a token of ours, by which it can be found again."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol

from harness.files import json_lines
from harness.models.faults import classify, provider_faults
from harness.models.prices import BATCH
from harness.models.protocol import Completion, Fault, Model, ProviderFault, Request

if TYPE_CHECKING:
    from harness.models.anthropic import AnthropicModel
    from harness.models.responses import ResponsesModel

SECONDS_TO_SEND = 600
_CLOCK_SKEW_SECONDS = 3600
_CANCELLED = "The batch was cancelled at the provider."

Asked = Sequence[tuple[Request, int]]
"""Each request with its output limit."""
Result = Completion | ProviderFault


class Batches(Protocol):
    """Each method makes its calls once. Any failure is a `ProviderFault`."""

    async def send(self, token: str, asked: Asked) -> str:
        """Returns the provider's id for the batch."""

    async def find(self, token: str, size: int, since: float) -> str | None:
        """The id of a batch that may have been sent, or None if it was not. A transient fault if it is too early."""

    async def results(self, token: str, batch: str, asked: Asked) -> list[Result] | None:
        """One for each request, or None while the batch runs."""


def batches_of(model: Model, api: str) -> Batches:
    return _Anthropic(model) if api == "anthropic" else _OpenAI(model)  # type: ignore[arg-type]


def _missing() -> ProviderFault:
    return ProviderFault(Fault.TRANSIENT, "The batch has no result for this request.")


def _needs_a_person(why: str) -> ProviderFault:
    return ProviderFault(Fault.ACCOUNT, why, free=True)


def _at_batch_prices(usage: dict[str, Any] | None) -> dict[str, Any] | None:
    return usage and usage | {"service_tier": BATCH}


class _OpenAI:
    def __init__(self, model: "ResponsesModel") -> None:
        self._spec, self._key, self._client = model.spec, model.key, model.client

    async def send(self, token: str, asked: Asked) -> str:
        from harness.models.responses import response_body

        lines = []
        for index, (request, limit) in enumerate(asked):
            body = response_body(self._spec, request) | {"model": self._spec.id, "max_output_tokens": limit}
            del body["service_tier"]
            lines.append({"custom_id": f"{token}-{index}", "method": "POST", "url": "/v1/responses", "body": body})
        with provider_faults(self._key):
            file = await self._client.files.create(file=(f"{token}.jsonl", json_lines(lines).encode()), purpose="batch")
            made = await self._client.batches.create(
                input_file_id=file.id, endpoint="/v1/responses", completion_window="24h", metadata={"erdos": token}
            )
        return made.id

    async def find(self, token: str, size: int, since: float) -> str | None:
        with provider_faults(self._key):
            async for batch in self._client.batches.list(limit=100):
                if (batch.metadata or {}).get("erdos") == token:
                    return batch.id
                if batch.created_at < since - _CLOCK_SKEW_SECONDS:
                    break
        return None

    async def results(self, token: str, batch: str, asked: Asked) -> list[Result] | None:
        with provider_faults(self._key):
            found = await self._client.batches.retrieve(batch)
            if found.status == "failed":  # It did not pass validation, or the queue was full. Nothing ran.
                return [_needs_a_person(f"The batch was refused: {found.to_dict().get('errors')}")] * len(asked)
            if found.status not in ("completed", "expired", "cancelled"):
                return None
            lines: dict[str, dict[str, Any]] = defaultdict(dict)
            for file in filter(None, (found.error_file_id, found.output_file_id)):
                for line in filter(bytes.strip, (await self._content(file)).split(b"\n")):
                    row = json.loads(line)
                    lines[row["custom_id"]] = row
        return [self._read(lines[f"{token}-{index}"], limit) for index, (_, limit) in enumerate(asked)]

    async def _content(self, file: str) -> bytes:
        from openai import NotFoundError

        try:
            return (await self._client.files.content(file)).content
        except NotFoundError:  # It has expired, or someone has deleted it.
            return b""

    def _read(self, line: dict[str, Any], limit: int) -> Result:
        from harness.models.responses import read_response

        try:
            with provider_faults(self._key):
                if not (response := line.get("response")):
                    if (code := (line.get("error") or {}).get("code")) == "batch_cancelled":
                        raise _needs_a_person(_CANCELLED)
                    never_ran = code == "batch_expired"
                    raise ProviderFault(Fault.TRANSIENT, str(line["error"]), free=never_ran) if line else _missing()
                if response["status_code"] != 200:
                    raise classify(str(response.get("body")), response["status_code"])
                return read_response(response["body"] | {"service_tier": BATCH}, limit)
        except ProviderFault as fault:
            return fault


class _Anthropic:
    def __init__(self, model: "AnthropicModel") -> None:
        self._spec, self._key, self._batches = model.spec, model.key, model.client.messages.batches

    async def send(self, token: str, asked: Asked) -> str:
        from harness.models.anthropic import message_body

        requests = []
        for index, (request, limit) in enumerate(asked):
            params = message_body(self._spec, request) | {"model": self._spec.id, "max_tokens": limit}
            del params["service_tier"]
            requests.append({"custom_id": f"{token}-{index}", "params": params})
        with provider_faults(self._key):
            return (await self._batches.create(requests=[], extra_body={"requests": requests})).id

    async def find(self, token: str, size: int, since: float) -> str | None:
        """These batches carry no label, so one of the right size is known only by its results."""
        is_too_early = False
        with provider_faults(self._key):
            async for batch in self._batches.list(limit=100):
                if datetime.timestamp(batch.created_at) < since - _CLOCK_SKEW_SECONDS:
                    break
                if sum(batch.request_counts.to_dict().values()) == size:  # type: ignore[arg-type]
                    if batch.processing_status != "ended":
                        is_too_early = True
                    elif batch.archived_at or f"{token}-0" in await self._lines(batch.id):  # If in doubt, it was ours.
                        return batch.id
        if is_too_early:
            raise ProviderFault(Fault.TRANSIENT, "A batch that may be ours is still running.")
        return None

    async def _lines(self, batch: str) -> dict[str, dict[str, Any]]:
        return {
            each.custom_id: each.result.to_dict(warnings=False) async for each in await self._batches.results(batch)
        }

    async def results(self, token: str, batch: str, asked: Asked) -> list[Result] | None:
        with provider_faults(self._key):
            if (found := await self._batches.retrieve(batch)).processing_status != "ended":
                return None
            lines = {} if found.archived_at else await self._lines(batch)
        return [self._read(lines.get(f"{token}-{index}")) for index in range(len(asked))]

    def _read(self, result: dict[str, Any] | None) -> Result:
        from harness.models.anthropic import read_message

        try:
            with provider_faults(self._key):
                if result is None:
                    raise _missing()
                if result["type"] == "succeeded":
                    return read_message(result["message"] | {"usage": _at_batch_prices(result["message"].get("usage"))})
                # Requests that errored, expired or were cancelled are not billed.
                if result["type"] == "canceled":
                    raise _needs_a_person(_CANCELLED)
                raise classify(str(result), 400 if "invalid_request_error" in str(result) else 503)
        except ProviderFault as fault:
            return fault
