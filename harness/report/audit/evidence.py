"""What an audit reads: a ledger, or a bundle exported from one. docs/formats.md describes the bundle."""

import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from harness.errors import BadInput, ErdosError
from harness.files import canonical
from harness.ledger import Event, Ledger
from harness.report.rows import Campaign
from harness.report.summary import summary_of

FORMAT = 1
_MAX_MEMBER = 2**31
_NEVER_EXPORTED = ("private", "hidden")


class Evidence(Protocol):
    name: str
    head: str
    """Where the source says that the campaign's chain ends."""

    def chains(self) -> list[str]:
        """Every attempt that the source has anything for."""

    def events(self, chain: str) -> list[Event]: ...

    def blob(self, key: str) -> bytes | None: ...

    def must_hold(self, event: Event, blob: str, is_hidden: bool) -> bool:
        """Whether a missing blob is a fault. `is_hidden` says that the event is about a hidden problem."""


def is_exported(event: Event, blob: str, is_hidden: bool, transcripts: bool) -> bool:
    if is_hidden or blob in _NEVER_EXPORTED:
        return False
    return transcripts or "/" not in event.chain or (event.kind == "checked" and event.data["verdict"] != "rejected")


class LedgerEvidence:
    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger, self.name, self.head = ledger, name, ledger.campaign(name).head

    def chains(self) -> list[str]:
        return self.ledger.chains(self.name)

    def events(self, chain: str) -> list[Event]:
        return self.ledger.events(chain)

    def blob(self, key: str) -> bytes | None:
        try:
            return self.ledger.blob(key)
        except (ErdosError, zlib.error, TypeError):
            return None

    def must_hold(self, event: Event, blob: str, is_hidden: bool) -> bool:
        return True


class Bundle:
    """Read in place: nothing in it is unpacked to disk."""

    def __init__(self, path: Path) -> None:
        self._events: dict[str, list[Event]] = defaultdict(list)
        if not path.is_file():
            raise BadInput(f"There is no file {path}.")
        try:
            self._zip = zipfile.ZipFile(path)
            self.about = json.loads(self._read("bundle.json"))
            if self.about["format"] > FORMAT:
                raise BadInput(f"{path} has format {self.about['format']}, from a newer erdos. Upgrade erdos.")
            self.name, self.head = str(self.about["campaign"]), str(self.about["head"])
            self._transcripts, self.report = bool(self.about["transcripts"]), json.loads(self._read("report.json"))
            for line in self._read("events.jsonl").splitlines():
                event = Event(**json.loads(line))
                self._events[event.chain].append(event)
        except (
            OSError,
            zipfile.BadZipFile,
            zlib.error,
            ValueError,
            LookupError,
            TypeError,
            RuntimeError,
            EOFError,
        ) as error:
            raise BadInput(f"{path} cannot be read as a bundle: {error}") from None

    def _read(self, member: str) -> bytes:
        if self._zip.getinfo(member).file_size > _MAX_MEMBER:
            raise ValueError(f"{member} is over the limit of 2 GB")
        return self._zip.read(member)

    def chains(self) -> list[str]:
        return [chain for chain in self._events if chain != self.name]

    def events(self, chain: str) -> list[Event]:
        return self._events.get(chain, [])

    def blob(self, key: str) -> bytes | None:
        try:
            return self._read(f"blobs/{key}")
        except (KeyError, ValueError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
            return None

    def must_hold(self, event: Event, blob: str, is_hidden: bool) -> bool:
        return is_exported(event, blob, is_hidden, self._transcripts)


def write_bundle(ledger: Ledger, name: str, path: Path, *, transcripts: bool) -> None:
    """Every event goes in. Private answers, hidden statements and all text about hidden problems stay out."""
    if ledger.evict_dead_runners(name):
        raise BadInput(f"{name} is running. Export it when it has finished, or after `erdos stop {name}`.")
    campaign = Campaign.read(ledger, name)
    for row in campaign.rows:
        if not row.has_ended:  # A killed runner's clocks are in no event, so no audit could bear them out.
            row.wall_seconds, row.working_seconds, row.checker_seconds = 0, 0, 0
    shown, written = campaign.problems(), set()
    hidden = {row.attempt for row in campaign.rows if row.problem not in shown}

    def all_events() -> Iterator[Event]:
        yield from campaign.registration.events
        for chain in ledger.chains(name):
            yield from ledger.events(chain)

    head = campaign.registration.events[-1].hash
    about: dict[str, Any] = {"format": FORMAT, "campaign": name, "head": head, "transcripts": transcripts}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("bundle.json", json.dumps(about | {"others": campaign.others}, indent=2))
        bundle.writestr("report.json", json.dumps(summary_of(campaign), indent=2))
        with bundle.open("events.jsonl", "w", force_zip64=True) as lines:
            lines.writelines(canonical(vars(event)) + b"\n" for event in all_events())
        for event in all_events():
            is_hidden = event.data.get("attempt", event.chain) in hidden
            for blob, key in event.blobs.items():
                if key not in written and is_exported(event, blob, is_hidden, transcripts):
                    written.add(key)
                    bundle.writestr(f"blobs/{key}", ledger.blob(key))
