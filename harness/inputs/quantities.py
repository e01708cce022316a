"""Money, durations and sizes as people write them."""

import re
from datetime import date
from decimal import Decimal

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_SECONDS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_SECONDS |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
_BYTES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_LARGEST = 10**15
_MAX_LENGTH = 100


def _short(value: object) -> str:
    """Return an amount as text. A longer one than any that is meant is refused before a pattern has to search it."""
    text = str(value).strip()
    if len(text) > _MAX_LENGTH:
        raise ValueError(
            f"{text[:20]!r}… has {len(text):,} characters, and the limit is {_MAX_LENGTH}"
        )
    return text


def parse_usd(value: object) -> Decimal:
    """Read `300`, `0.5`, `$1,000` or `300 USD`."""
    if isinstance(value, float | Decimal):
        text = format(Decimal(str(value)), "f")
    else:
        text = _short(value)
    text = re.sub(r"(?i)^\$\s*|\s*(usd|\$)$", "", text.strip())
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text):
        text = text.replace(",", "")
    if not re.fullmatch(_NUMBER, text) or Decimal(text) > _LARGEST:
        raise ValueError(
            f"{str(value)!r} is not an amount of dollars; write it like 300, 0.50 or $300"
        )
    return Decimal(text)


def parse_duration(value: object) -> float:
    """Read `72h`, `3d`, `1h 30m` or a number of seconds, as seconds."""
    text = _short(value).lower()
    if re.fullmatch(_NUMBER, text):
        text += "s"
    parts = [
        (float(n), unit[:-1] if len(unit) > 2 and unit[-1] == "s" else unit)
        for n, unit in _amounts(text)
    ]
    if not parts or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError(f"{str(value)!r} is not a duration; write it like 90s, 45m, 72h or 3d")
    seconds = sum(number * _SECONDS[unit] for number, unit in parts)
    if not 0 < seconds <= _LARGEST:
        raise ValueError(
            f"{str(value)!r} is not a usable duration; it must be above zero and finite"
        )
    return seconds


def parse_size(value: object) -> int:
    """Read `512MB`, `8 GiB` or a number of bytes. Every unit is a power of 1,024."""
    found = re.fullmatch(rf"({_NUMBER})\s*([kmgt]?)(?:i?b)?", _short(value).lower())
    if not found or not 1 <= float(found[1]) * _BYTES[found[2]] <= _LARGEST:
        raise ValueError(f"{str(value)!r} is not a size; write it like 512MB or 8GB")
    return int(float(found[1]) * _BYTES[found[2]])


def parse_day(value: object) -> str:
    """Read `2025-12-31`."""
    try:
        return date.fromisoformat(str(value).strip()).isoformat()
    except ValueError:
        raise ValueError(f"{str(value)!r} is not a date; write it like 2025-12-31") from None


def _amounts(text: str) -> list[tuple[str, str]]:
    part = rf"({_NUMBER})\s*([a-z]+)\s*"
    if re.fullmatch(f"(?:{part})+", text):
        return re.findall(part, text)
    return []


def show_count(count: int, noun: str) -> str:
    """Return `1 proof` or `1,200 proofs`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def show_usd(amount: Decimal) -> str:
    """Return cents, or four places for an amount that cents would hide."""
    if amount < 1 and amount != round(amount, 2):
        return f"${amount:,.4f}"
    return f"${amount:,.2f}"


def show_duration(seconds: float) -> str:
    """Return the two largest units: `2.5s`, `3m 20s`, `72h`."""
    if seconds < 60:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest}s".removesuffix(" 0s")
    return f"{minutes // 60}h {minutes % 60}m".removesuffix(" 0m")


def show_size(size: int) -> str:
    """Return the size in its largest unit, as `parse_size` reads it."""
    for unit in "tgmk":
        if size >= _BYTES[unit]:
            return f"{round(size / _BYTES[unit], 1):g} {unit.upper()}B"
    return f"{size} B"


def cut(text: str, size: int = 16_000) -> str:
    """Keep the two ends of a long text."""
    if len(text) <= size:
        return text
    return f"{text[: size // 2]} […] {text[len(text) - size // 2 :]}"
