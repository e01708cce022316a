"""Events and their hash chains."""

import time
from dataclasses import dataclass
from typing import Any

from harness.files import digest


def now_ms() -> int:
    return time.time_ns() // 10**6


@dataclass(frozen=True)
class Event:
    """One small fact. Anything long is a blob, named here by its SHA-256."""

    chain: str
    """A campaign's name, or an attempt's id."""
    seq: int
    kind: str
    at: int
    data: dict[str, Any]
    blobs: dict[str, str]
    hash: str = ""

    def hash_after(self, previous: str) -> str:
        """A campaign's chain starts after the empty string, and an attempt's after the registration's hash."""
        return digest([previous, self.chain, self.seq, self.kind, self.at, self.data, self.blobs])
