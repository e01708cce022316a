"""Sorting the SDKs' failures by what to do next and by whether they may have cost money."""

import ast
import asyncio
import math
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from harness.files import JsonObject
from harness.interfaces.messages import Completion, Fault, ProviderFault, clean

if TYPE_CHECKING:
    import httpx2

OnEvent = Callable[[JsonObject], None]
_REQUEST_ID_HEADERS = ("request-id", "x-request-id", "x-amzn-requestid", "apim-request-id")

_SECONDS_FOR_THE_END = 1
_NO_MONEY = re.compile(
    r"billing_error|billing_not_active|insufficient_quota|credit_balance_exhausted|spend_limit"
    r"|credit balance|usage limits|organization (has been |is |was )?(disabled|deactivated)|account_deactivated"
    r"|used all available credits|insufficient (balance|credits)"
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|request_too_large|maximum context length"
    r"|exceeds? (the )?(available )?context|maximum prompt length|input is too long"
    r"|input token count.{0,40}exceeds the maximum"
)
_POLICY = re.compile(r"invalid_prompt|bio_policy|cyber_policy|policy_violation|content[_ ]filter")
_NO_ACCESS = re.compile(
    r"authentication_error|permission_error|invalid_api_key|api key not valid|incorrect api key"
)
_BUSY = re.compile(
    r"overloaded|rate[_ ]limit|ramp_limit|too[_ ]many[_ ]requests|slow_down|throttling|resource_exhausted"
)
_NAMED_DELAY = re.compile(
    r"(?:try again in|retry (?:in|after)) ((?:\d{1,9}(?:\.\d+)? ?(?:ms|[hms])[a-z]* ?)+)"
)
_CODES = ("type", "code", "error_code", "status")
_DELAY_UNITS = {"ms": 0.001, "mill": 0.001, "s": 1, "m": 60, "h": 3600}
_NAMED_WINDOW = re.compile(
    r"maximum context length is (\d{1,9})|> (\d{1,9}) maximum|available context size \((\d{1,9})"
    r"|maximum prompt length is (\d{1,9})|maximum number of tokens allowed \(?(\d{1,9})"
)


def sdk_timeout(*, for_a_stream: bool = False) -> "httpx2.Timeout":
    """Pings would keep a limit on each read from ever being met, so the meter limits a stream's silence itself."""
    import httpx2

    return httpx2.Timeout(3600, connect=15, read=None if for_a_stream else 3600)


def classify(
    said: str,
    status: int | None = None,
    *,
    retry_after: float | None = None,
    usage: JsonObject | None = None,
) -> ProviderFault:
    """`status` is None for an error inside a stream."""
    text = said.lower()
    if status in (401, 402, 404) or _NO_MONEY.search(text) or _NO_ACCESS.search(text):
        kind = Fault.ACCOUNT
    elif status == 413 or (status != 429 and _TOO_LONG.search(text)):
        kind = Fault.OVERFLOW
    elif status == 429 and "request too large" in text:
        # It is over the account's limit for a whole minute, so waiting cannot help.
        kind = Fault.REJECTED
    elif status is not None and (status in (408, 409, 429) or status >= 500):
        kind = Fault.TRANSIENT
    elif _POLICY.search(text):
        kind = Fault.POLICY
    elif status == 403:
        kind = Fault.ACCOUNT
    elif status is None:
        kind = Fault.TRANSIENT
    else:
        kind = Fault.REJECTED
    free = status is not None and ((400 <= status < 500 and status != 408) or status in (503, 529))
    window = _NAMED_WINDOW.search(text)
    limit = 0 if status == 413 else window and int(window[window.lastindex or 0])
    delay = _delay_named_in(text) if retry_after is None else retry_after
    words = _in_words(said)
    return ProviderFault(
        kind,
        f"HTTP {status}: {words}" if status else words,
        free=free,
        retry_after=delay,
        usage=usage,
        limit=limit,
    )


def _in_words(said: str) -> str:
    """The SDKs give an error's body as a dictionary. Its message comes first, and the rest may name the cause."""
    with suppress(
        ValueError, SyntaxError, TypeError, LookupError, AttributeError, RecursionError, MemoryError
    ):
        error = ast.literal_eval(said)
        while isinstance(error.get("error"), dict):
            error = error["error"]
        message = str(error.pop("message")).strip()
        rest = dict.fromkeys(
            str(value) if key in _CODES else f"{key}: {value}"
            for key, value in error.items()
            if value
        )
        if rest:
            return f"{message} ({', '.join(rest)})"
        return message
    return said


def _delay_named_in(text: str) -> float | None:
    """OpenAI says "Please try again in 1m2.5s", and Azure "Please retry after 20 seconds"."""
    found = _NAMED_DELAY.search(text)
    if not found:
        return None
    return sum(
        float(number) * _DELAY_UNITS[unit]
        for number, unit in re.findall(r"([\d.]+) ?(ms|mill|[hms])", found[1])
    )


class StreamReader:
    """Reads the events of one streamed reply. Use it as a context manager around all that can raise its errors.

    Providers send some refusals inside a stream, after HTTP 200. Before any content, those cost nothing, as they would
    with an error status. The stream must give plain JSON: the SDKs' typed events cost several times the processor time.
    """

    def __init__(
        self,
        stream: Any,
        has_content: Callable[[JsonObject], bool],
        on_progress: Callable[[], None],
        on_event: OnEvent = lambda _: None,
    ) -> None:
        self._on_event = on_event
        self._stream = stream
        self._has_content = has_content
        self._on_progress = on_progress
        self._has_begun = False

    async def read(self, is_last: Callable[[JsonObject], bool]) -> list[JsonObject]:
        """Once the last event has come the reply is whole and paid for, whatever the connection does next."""
        events: list[JsonObject] = []
        async with self._stream as stream:
            async for event in stream:
                events.append(event)
                self._on_event(event)
                if self._has_content(events[-1]):
                    self._has_begun = True
                    self._on_progress()
                if is_last(events[-1]):
                    with suppress(Exception):
                        # Reading to the end lets the connection be used again.
                        async with asyncio.timeout(_SECONDS_FOR_THE_END):
                            async for _ in stream:
                                pass
                    break
        return events

    def identified(self, completion: Completion) -> Completion:
        """Return the completion with the id that the response's headers give its request, if they give one."""
        request_id = _request_id(self._stream.response.headers)
        return replace(completion, request_id=request_id or completion.request_id)

    def __enter__(self) -> "StreamReader":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if not isinstance(error, Exception):
            return
        fault = error if isinstance(error, ProviderFault) else _from_sdk(error)
        is_refusal = fault.kind in (Fault.ACCOUNT, Fault.OVERFLOW) or _BUSY.search(
            str(fault).lower()
        )
        if is_refusal and not self._has_begun:
            fault.free = True
        if fault.retry_after is None:
            fault.retry_after = _retry_after(self._stream.response.headers)
        fault.request_id = _request_id(self._stream.response.headers)
        raise fault from None


def cut_short() -> ProviderFault:
    return ProviderFault(Fault.TRANSIENT, "The stream ended before the reply did.")


@contextmanager
def provider_faults(*secrets: str) -> Iterator[None]:
    """Turn whatever goes wrong in a call into a `ProviderFault`. A malformed stream can raise anything."""
    try:
        yield
    except Exception as error:
        fault = error if isinstance(error, ProviderFault) else _from_sdk(error)
        message = str(fault)
        for secret in (
            *secrets,
            *(value for name, value in os.environ.items() if name.endswith("_API_KEY")),
        ):
            message = message.replace(secret, "[key]") if len(secret) >= 4 else message
        fault.args = (clean(message[:1000]),)
        raise fault from None


def _from_sdk(error: Exception) -> ProviderFault:
    import httpx2  # It is slow to import, and reports load this module.

    if isinstance(
        error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout
    ):
        return ProviderFault(Fault.UNREACHABLE, f"Cannot connect: {error.__cause__!r}", free=True)
    fault = _sign_in_fault(error.__cause__ or error) or _sign_in_fault(error)
    if fault:
        return fault
    body = getattr(error, "body", None)
    said = str(body or f"{type(error).__name__}: {error} {error.__cause__ or ''}").strip()
    status = getattr(error, "status_code", 200)
    if status < 300:
        return classify(said)
    headers = error.response.headers  # type: ignore[attr-defined]
    fault = classify(said, status, retry_after=_retry_after(headers))
    fault.request_id = _request_id(headers)
    return fault


def _request_id(headers: Mapping[str, str]) -> str:
    return next((headers[name] for name in _REQUEST_ID_HEADERS if name in headers), "")


def _sign_in_fault(error: BaseException) -> ProviderFault | None:
    """The clouds' clients fetch credentials before they send anything, so a failure to do that costs nothing."""
    is_theirs = type(error).__module__ in ("botocore.exceptions", "google.auth.exceptions")
    if not is_theirs and not re.search(
        r"(?i)could not (resolve|find) (aws )?(credentials|api token|project)", str(error)
    ):
        return None
    is_temporary = re.search(r"Transport|Connect|Timeout", type(error).__name__)
    return ProviderFault(
        Fault.UNREACHABLE if is_temporary else Fault.ACCOUNT, f"Cannot sign in: {error}", free=True
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) * unit
            if math.isfinite(seconds):
                return max(0, seconds)
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
