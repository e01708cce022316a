"""What a campaign's own chain says: its registration, and what has happened to it since."""

import json
from dataclasses import dataclass
from typing import Any

from harness.ledger.events import Event
from harness.ledger.store import Ledger

RECORD_VERSION = 2
"""Raised when the audit can ask more of a new campaign than of an older one. docs/formats.md lists the versions."""


@dataclass(frozen=True)
class Registration:
    name: str
    hash: str
    settings: dict[str, Any]
    """`harness`, `set`, `models`, `budget`, `prompts`, `setup` and `fingerprint`, as frozen."""
    events: list[Event]

    @classmethod
    def read(cls, ledger: Ledger, name: str) -> "Registration":
        ledger.campaign(name)
        events = ledger.events(name)
        return cls(name, events[0].hash, json.loads(ledger.blob(events[0].blobs["settings"])), events)

    def blob(self, ledger: Ledger, name: str) -> Any:
        """`problems`, `hidden` or `private`. A bundle leaves the last two out."""
        return json.loads(ledger.blob(self.events[0].blobs[name]))

    @property
    def record_version(self) -> int:
        return int(self.settings.get("record_version", 1))

    @property
    def seal(self) -> str | None:
        """The chain's last hash, once a seal binds the attempts into it and no runner has started since."""
        last = next((event.kind for event in reversed(self.events) if event.kind in ("sealed", "resumed")), None)
        return self.events[-1].hash if last == "sealed" else None

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind]
