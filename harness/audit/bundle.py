"""Writing a bundle, and reading a stranger's. docs/formats.md describes the format and its limits."""

import hashlib
import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from harness.audit.bundled_amendments import add_amendments, folder_of
from harness.errors import BadInput
from harness.files import JsonObject, canonical
from harness.inputs.quantities import show_count, show_size
from harness.ledger import Ledger
from harness.ledger.blobs import prefix_for
from harness.records.attempt_events import Checked
from harness.records.events import Body, Event
from harness.records.outcomes import Verdict
from harness.records.secrecy import (
    has_stored_answer,
    hidden_attempts,
    is_exported,
    is_hidden,
    is_secret,
)
from harness.report.figures.reading import read_campaign
from harness.report.figures.summary import summary_of

FORMAT = 3
"""Format 2 added salts. Format 3 adds time stamps, and leaves out a blob that an earlier audit would miss."""

_MAX_MEMBER = 2**31
_MAX_AT_ANY_RATIO = 128 * 2**20
_MAX_RATIO = 50
_MAX_EVENT = 512 * 2**20
_UNREADABLE = (
    OSError,
    zipfile.BadZipFile,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
    EOFError,
)


class Bundle:
    """An exported campaign as evidence for an audit. It is read in place: nothing in it is unpacked to disk."""

    def __init__(self, path: Path, folder: str = "") -> None:
        self._path = path
        self._folder = folder
        self._events: dict[str, list[Event[Body]]] = defaultdict(list)
        if not path.is_file():
            raise BadInput(f"There is no file {path}.")
        try:
            self._zip = zipfile.ZipFile(path)
            self._require_an_ordinary_archive(path)
            self._about = json.loads(self._read("bundle.json"))
            if self._about["format"] > FORMAT:
                raise BadInput(
                    f"{path} has format {self._about['format']}, from a newer erdos. Upgrade erdos."
                )
            self.name = str(self._about["campaign"])
            self.head = str(self._about["head"])
            self._transcripts = bool(self._about["transcripts"])
            self.report = json.loads(self._read("report.json"))
            self._withheld: set[str] | None = None
            """The attempts that lack their transcripts, if only some do."""
            if "withheld" in self._about:
                self._withheld = set(self._about["withheld"])
            salts = json.loads(self._read("salts.json")) if self._about["format"] >= 2 else {}
            self._salts = {key: bytes.fromhex(salt) for key, salt in dict(salts).items()}
            with self._open_to_parse("events.jsonl") as lines:
                while line := lines.readline(_MAX_EVENT):
                    event: Event[Body] = Event(**json.loads(line))
                    self._events[event.chain].append(event)
        except _UNREADABLE as error:
            raise BadInput(f"{path} cannot be read as a bundle: {error}") from None

    def _require_an_ordinary_archive(self, path: Path) -> None:
        members = self._zip.infolist()
        if any(
            member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            for member in members
        ):
            raise ValueError("it uses a compression other than deflate")
        if sum(member.compress_size for member in members) > path.stat().st_size:
            raise ValueError("its members overlap")
        large = [member.filename for member in members if member.file_size > _MAX_MEMBER]
        if large:
            raise ValueError(f"{large[0][:100]!r} is over the limit of 2 GB")

    def _open_to_parse(self, name: str) -> IO[bytes]:
        member = self._zip.getinfo(self._folder + name)
        if member.file_size > max(_MAX_AT_ANY_RATIO, _MAX_RATIO * member.compress_size):
            sizes = f"from {show_size(member.compress_size)} to {show_size(member.file_size)}"
            limit = f"{show_size(_MAX_AT_ANY_RATIO)} or {_MAX_RATIO} times its packed size"
            raise ValueError(f"{name} unpacks {sizes}, and the limit is {limit}")
        return self._zip.open(member)

    def _read(self, name: str) -> bytes:
        with self._open_to_parse(name) as member:
            # Without a size, all of it would be unpacked first.
            return member.read(self._zip.getinfo(self._folder + name).file_size)

    def amendment(self, name: str) -> "Bundle":
        return Bundle(self._path, self._folder + folder_of(name))

    def chains(self) -> list[str]:
        return [chain for chain in self._events if chain != self.name]

    def events(self, chain: str) -> list[Event[Body]]:
        return self._events.get(chain, [])

    def others(self) -> dict[str, list[str]]:
        return dict(self._about["others"])

    def blob(self, key: str) -> bytes | None:
        try:
            return self._read(f"blobs/{key}")
        except _UNREADABLE:
            return None

    def is_intact(self, key: str) -> bool | None:
        """A workspace file can be large and pack very well, so this reads a part at a time."""
        hashed = hashlib.sha256(prefix_for(self._salts.get(key, b"")))
        try:
            with self._zip.open(f"{self._folder}blobs/{key}") as member:
                while part := member.read(2**20):
                    hashed.update(part)
        except _UNREADABLE:
            return None
        return hashed.hexdigest() == key

    def must_hold(self, event: Event[Body], blob: str, hidden: Collection[str]) -> bool:
        if self._withheld is None:
            has_transcript = self._transcripts
        else:
            has_transcript = event.chain not in self._withheld
        return is_exported(event, blob, hidden, transcripts=has_transcript)

    def notes(self) -> list[str]:
        """Say which transcripts the bundle leaves out, beside those on hidden problems."""
        if self._withheld:
            return [_about_withheld(len(self._withheld))]
        if self._transcripts:
            return []
        return ["The bundle holds no transcripts."]


def _about_withheld(count: int) -> str:
    attempts = show_count(count, "attempt")
    return (
        f"The transcripts of {attempts} are withheld, because they could give stored answers away."
    )


def write_bundle(
    ledger: Ledger, name: str, path: Path, *, transcripts: bool | None = None
) -> list[str]:
    """Export a campaign, with all of its events, to a zip archive. Returns what its sender should know of it.

    Private answers, hidden statements and all text about hidden problems stay out. Unless `transcripts` asks for all
    or none, so do the transcripts on problems that have a stored answer.
    """

    def state() -> object:
        return ledger.campaign(name).head, [attempt.head for attempt in ledger.attempts(name)]

    def all_events() -> Iterator[Event[Body]]:
        for chain in [name, *ledger.chains(name)]:
            yield from ledger.stored_events(chain)

    running = BadInput(
        f"{name} is running. Export it when it has finished, or after `erdos stop {name}`."
    )
    before = state()
    if ledger.count_leased(name):
        raise running
    campaign = read_campaign(ledger, name)
    for row in campaign.all_rows:
        if not row.has_ended:
            # A killed runner's clocks are in no event, so no audit could bear them out.
            row.wall_seconds = 0
            row.working_seconds = 0
            row.checker_seconds = 0
    hidden = hidden_attempts(
        campaign.registration, {row.attempt: row.problem for row in campaign.rows}
    )
    answered = {
        problem.id for problem in campaign.registration.all_problems() if has_stored_answer(problem)
    }
    on_answers = {row.attempt for row in campaign.rows if row.problem in answered} - hidden
    withheld = on_answers if transcripts is None else set()

    def has_transcript(attempt: str) -> bool:
        return transcripts is not False and attempt not in withheld

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("report.json", json.dumps(summary_of(campaign), indent=2))
        with bundle.open("events.jsonl", "w", force_zip64=True) as lines:
            lines.writelines(canonical(event.to_json()) + b"\n" for event in all_events())
        exported = dict.fromkeys(
            key
            for event in all_events()
            for blob, key in event.blobs.items()
            if is_exported(event, blob, hidden, transcripts=has_transcript(event.chain))
        )
        salts = {}
        for key in exported:
            salt, content = ledger.salted_blobs([key])[key]
            bundle.writestr(f"blobs/{key}", content)
            if salt:
                salts[key] = salt.hex()
        bundle.writestr("salts.json", json.dumps(salts))
        about: JsonObject = {"format": FORMAT, "campaign": name}
        about["transcripts"] = transcripts is not False and not withheld
        if withheld:
            about["withheld"] = sorted(withheld)
        about |= {"head": campaign.registration.events[-1].hash, "others": campaign.others}
        bundle.writestr("bundle.json", json.dumps(about, indent=2))
    if state() != before:  # A frozen runner has woken, or another has started.
        raise running
    notes = []
    registration = campaign.registration
    seal = registration.seal_event
    if seal and registration.authority and not registration.stamp_of(seal):
        notes.append(f"Its seal has no time stamp yet. `erdos resume {name}` gets one.")
    if withheld:
        notes.append(f"{_about_withheld(len(withheld))} --transcripts includes them.")
    proofs = sum(_has_a_proof(ledger, attempt) for attempt in on_answers)
    if proofs:
        notes.append(
            f"The proofs of {show_count(proofs, 'attempt')} state their answers, and are included for the audit."
        )
    notes += add_amendments(campaign, path, partial(write_bundle, ledger, transcripts=transcripts))
    if state() != before:  # An amendment has been sealed or corrected since the report was written.
        raise running
    return notes


def _has_a_proof(ledger: Ledger, attempt: str) -> bool:
    return any(
        event.body.verdict is not Verdict.REJECTED for event in ledger.events(attempt, Checked)
    )


def unprotected_secrets(ledger: Ledger, name: str) -> str | None:
    """Return what any bundle of this campaign would give away, if an earlier release recorded it less carefully."""
    registration = ledger.registration(name)
    if registration.settings.reported:
        return None
    splits = {
        problem.split for problem in registration.public_problems.values() if is_hidden(problem)
    }
    if splits:
        return (
            f"An earlier erdos recorded the split {min(splits)!r} of {name} as public, so its record cannot be "
            "protected. A bundle shows that split's statements and proofs."
        )
    if registration.settings.record_version >= 2:
        return None
    problems = registration.all_problems()
    is_whole = len(problems) == len(registration.settings.set.problems)
    if is_whole and not any(is_secret(problem) or problem.private for problem in problems):
        return None
    return (
        f"An earlier erdos recorded {name}, and its record cannot be protected. From a bundle's hashes, messages and "
        "file names, a hidden statement or a stored answer may be guessed."
    )
