"""Reading each API's usage report."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    """Token counts that do not overlap. Reasoning is part of `output`."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    cache_write_long: int = 0
    tier: str | None = None
    in_us: bool = False

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.cache_write_long


def read_usage(api: str, raw: dict[str, Any] | None) -> Usage | None:
    """None if the report is absent or makes no sense, in which case the call's cost is unknown."""
    try:
        usage = _anthropic(raw or {}) if api == "anthropic" else _openai(raw or {})
    except (KeyError, ValueError, AttributeError, TypeError):
        return None
    return usage if usage.prompt else None  # No request is empty: such a server does not count.


def _count(value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise ValueError(value)
    return value


def _detail(raw: dict[str, Any], *path: str) -> int:
    """Details can be null even where the SDKs' types say that they cannot."""
    value: Any = raw
    for key in path:
        value = (value or {}).get(key)
    return _count(value or 0)


def _tier(raw: dict[str, Any]) -> str | None:
    return None if raw.get("service_tier") is None else str(raw["service_tier"])


def _anthropic(raw: dict[str, Any]) -> Usage:
    long = _detail(raw, "cache_creation", "ephemeral_1h_input_tokens")
    short = max(
        _detail(raw, "cache_creation_input_tokens") - long, _detail(raw, "cache_creation", "ephemeral_5m_input_tokens")
    )
    tier = "fast" if raw.get("speed") == "fast" else _tier(raw)
    counts = (_count(raw["input_tokens"]), _count(raw["output_tokens"]), _detail(raw, "cache_read_input_tokens"))
    return Usage(*counts, short, long, tier, raw.get("inference_geo") == "us")


def _openai(raw: dict[str, Any]) -> Usage:
    sent, made = ("prompt_tokens", "completion_tokens") if "prompt_tokens" in raw else ("input_tokens", "output_tokens")
    prompt, details = _count(raw[sent]), f"{sent}_details"
    read = min(prompt, _detail(raw, details, "cached_tokens"))
    written = min(prompt - read, _detail(raw, details, "cache_write_tokens"))
    long = min(written, _detail(raw, details, "cache_write_tokens_details", "ttl_12h_tokens"))
    # Some compatible servers count reasoning in the total alone.
    output = max(_count(raw[made]), _detail(raw, "total_tokens") - prompt)
    return Usage(prompt - read - written, output, read, written - long, long, _tier(raw))
