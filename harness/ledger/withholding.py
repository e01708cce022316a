"""Keeping secrets out of events, since every event goes into a bundle.

An attempt is secret if its problem is hidden or has a stored answer. Its events show only the fields listed here, and
all of its blobs are salted. Every other field moves into one more blob, which is never exported.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness.files import canonical
from harness.ledger.blobs import Blobs, Packed, pack
from harness.ledger.events import Event

WITHHELD = "withheld"

_MONEY = {"usd", "call", "model", "input_bound", "max_output", "usage", "overrun", "fault"}
_CONVERSATION = {"thread", "purpose", "version", "provider", "sampling", "tools", "is_error", "lost", "busy"}
_SNAPSHOTS = {"stored", "unsaved"}
_VERDICTS = {"verdict", "reason", "final", "verified", "correct", "symbolic", "numeric"}
_ENDINGS = {"outcome", "kernels", "submissions", "reasons", "lemmas", "flag", "disrupted", "cause", "in_batch"}
_TIMES = {"wall_seconds", "working_seconds", "checker_seconds", "seconds"}
_RUNNERS = {"harness", "is_fault", "grace", "batch", "attempt", "id"}
_SHOWN = _MONEY | _CONVERSATION | _SNAPSHOTS | _VERDICTS | _ENDINGS | _TIMES | _RUNNERS


def shown_fields(data: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name in _SHOWN}


def withhold(data: Mapping[str, Any], blobs: Blobs) -> tuple[dict[str, Any], dict[str, Packed]]:
    """The fields and blobs with which a secret event is stored."""
    packed = {name: pack(content, salted=True) for name, content in blobs.items()}
    if rest := {name: value for name, value in data.items() if name not in _SHOWN}:
        packed[WITHHELD] = pack(canonical(rest), salted=True)
    return shown_fields(data), packed


def reveal(event: Event, withheld: bytes) -> Event:
    """The event as its writer gave it. Its hash stays that of the stored form."""
    blobs = {name: key for name, key in event.blobs.items() if name != WITHHELD}
    return replace(event, data=json.loads(withheld) | event.data, blobs=blobs)
