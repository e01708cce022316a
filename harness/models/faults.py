"""Sorting the SDKs' failures by what to do next and by whether they may have cost money."""

import asyncio
import math
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from harness.models.protocol import Fault, ProviderFault, clean

TIMEOUT = httpx2.Timeout(3600, connect=15)
"""For each read. A reasoning model can be silent for long; the attempt's clocks bound the whole call."""

_SECONDS_FOR_THE_END = 1
_NO_MONEY = re.compile(
    r"billing_error|billing_not_active|insufficient_quota|credit_balance_exhausted|spend_limit"
    r"|credit balance|usage limits"
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|request_too_large|maximum context length"
    r"|exceeds? (the )?(available )?context"
)
_POLICY = re.compile(r"invalid_prompt|bio_policy|policy_violation|content_filter")
_NO_ACCESS = re.compile(r"authentication_error|permission_error|invalid_api_key")
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


def classify(said: str, status: int | None = None, **facts: Any) -> ProviderFault:
    """`status` is None for an error inside a stream."""
    text = said.lower()
    if status in (401, 402, 404) or _NO_MONEY.search(text) or _NO_ACCESS.search(text):
        kind = Fault.ACCOUNT
    elif status == 413 or (status != 429 and _TOO_LONG.search(text)):
        kind = Fault.OVERFLOW
    elif _POLICY.search(text):
        kind = Fault.POLICY
    elif status == 403:
        kind = Fault.ACCOUNT
    elif status is None or status in (408, 409, 429) or status >= 500:
        kind = Fault.TRANSIENT
    else:
        kind = Fault.REJECTED
    free = status is not None and ((400 <= status < 500 and status != 408) or status in (503, 529))
    return ProviderFault(kind, f"HTTP {status}: {said}" if status else said, free=free, **facts)


async def read_events(stream: Any, is_last: Callable[[dict[str, Any]], bool]) -> list[dict[str, Any]]:
    """A stream's events. Once the last has come the reply is whole and paid for, whatever the connection does next."""
    events: list[dict[str, Any]] = []
    async with stream:
        async for event in stream:
            events.append(event.to_dict(warnings=False))
            if is_last(events[-1]):
                with suppress(Exception):  # Reading to the end lets the connection be used again.
                    async with asyncio.timeout(_SECONDS_FOR_THE_END):
                        async for _ in stream:
                            pass
                break
    return events


def cut_short() -> ProviderFault:
    return ProviderFault(Fault.TRANSIENT, "The stream ended before the reply did.")


@contextmanager
def provider_faults(key: str) -> Iterator[None]:
    """Turn whatever goes wrong in a call into a `ProviderFault`. A malformed stream can raise anything."""
    try:
        yield
    except Exception as error:
        fault = error if isinstance(error, ProviderFault) else _from_sdk(error)
        message = str(fault)
        for secret in (key, *(value for name, value in os.environ.items() if name.endswith("_API_KEY"))):
            message = message.replace(secret, "[key]") if len(secret) >= 4 else message
        fault.args = (clean(message[:1000]),)
        raise fault from None


def _from_sdk(error: Exception) -> ProviderFault:
    if isinstance(error.__cause__, _NEVER_SENT):
        return ProviderFault(Fault.UNREACHABLE, f"Cannot connect: {error.__cause__!r}", free=True)
    body = getattr(error, "body", None)
    said = str(body or f"{type(error).__name__}: {error} {error.__cause__ or ''}").strip()
    status = getattr(error, "status_code", 200)
    if status < 300:
        return classify(said)
    return classify(said, status, retry_after=_retry_after(error.response.headers))  # type: ignore[attr-defined]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0, seconds)
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
