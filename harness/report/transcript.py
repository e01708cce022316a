"""An attempt's events as something to read."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from harness.errors import BadInput, SetupFault
from harness.files import write_files
from harness.ledger import AttemptRecord, Event, Ledger
from harness.ledger.registration import Registration
from harness.models import Reply, Stop
from harness.units import show_duration, show_usd

_READ = ("opening", "text", "reply", "output", "context", "receipt", "source", "messages", "answer", "lemmas", "result")
_BATCH = 200


@dataclass(frozen=True)
class Passage:
    seq: int
    at: int
    thread: str
    role: str
    """`system`, `user`, `reasoning`, `model`, `call`, `result`, `verdict` or `note`."""
    title: str
    text: str = ""


def with_content(ledger: Ledger, events: Sequence[Event]) -> Iterator[tuple[Event, dict[str, bytes]]]:
    for start in range(0, len(events), _BATCH):
        batch = events[start : start + _BATCH]
        blobs = ledger.blobs(event.blobs[key] for event in batch for key in _READ if key in event.blobs)
        for event in batch:
            yield event, {key: blobs[event.blobs[key]] for key in _READ if key in event.blobs}


def passages(ledger: Ledger, events: Sequence[Event]) -> Iterator[Passage]:
    for event, content in with_content(ledger, events):
        for role, title, text in _describe(event, content):
            yield Passage(event.seq, event.at, event.data.get("thread", "main"), role, title, text)


def _describe(event: Event, content: dict[str, bytes]) -> Iterator[tuple[str, str, str]]:
    data, texts = event.data, {key: value.decode() for key, value in content.items()}
    cost = show_usd(Decimal(data["usd"])) if "usd" in data else ""
    if "opening" in texts:
        opening = json.loads(texts["opening"])
        yield from [("system", "system", opening["system"])] * bool(opening["system"])
        yield "user", "task", opening["task"]
    elif "reply" in texts:
        reply = Reply.from_bytes(content["reply"])
        notes = [cost, *["unconfirmed"] * (event.kind == "unconfirmed"), *[reply.stop] * (reply.stop is not Stop.END)]
        yield from [("reasoning", "reasoning", reply.reasoning)] * bool(reply.reasoning)
        yield "model", f"{data.get('purpose', 'model')} ({', '.join(notes)})", reply.text
        for call in reply.calls:
            arguments = call.parsed()
            shown = (
                [f"{key}: {value}" for key, value in arguments.items()] if arguments is not None else [call.arguments]
            )
            yield "call", f"call {call.name}", "\n".join(shown)
    elif event.kind in ("settled", "unconfirmed", "released"):
        yield "note", f"failed call ({'free' if event.kind == 'released' else f'{cost} {event.kind}'})", data["why"]
    elif event.kind == "tool":
        yield "result", f"{data['name']} {'failed' if data['is_error'] else 'result'}", texts["output"]
    elif event.kind == "said":
        yield "user", "harness", texts["text"]
    elif event.kind == "checked":
        title = f"{'last check' if data['final'] else 'submission'}: {data['verdict']}"
        yield "verdict", title + f" ({data['reason']})" * bool(data["reason"]), json.loads(texts["receipt"])["message"]
    elif event.kind == "marked":
        verdict = {True: "correct", False: "wrong", None: "undecided"}[data["correct"]]
        yield "verdict", f"grader: {verdict}", f"{texts['answer']}\n{data['why']}".strip()
    elif texts.get("lemmas"):
        yield "verdict", "lemmas that the kernel confirms", texts["lemmas"]
    elif event.kind in ("flagged", "concluded"):
        yield "note", event.kind, texts.get("text") or texts["result"]
    elif event.kind == "tried":
        yield "call", "baseline ran Lean", texts["source"].rpartition("end Baseline")[2].strip()
    elif event.kind in ("ended", "paused"):
        yield "note", f"{event.kind}{': ' + data['outcome'] if 'outcome' in data else ''}", data["message"]
    elif event.kind == "delayed":
        yield "note", f"lost {show_duration(data['seconds'])} of wall time to a pause or an outage", ""
    elif event.kind == "started" and event.seq:
        yield "note", "resumed", ""
    if "context" in texts:
        yield "user", "context after compaction", texts["context"]


def last_files(ledger: Ledger, attempt: str) -> tuple[Event, dict[str, str]] | None:
    """The accepted submission, or else the last one, with its verdict's event."""
    checked = [event for event in ledger.events(attempt, ["checked"]) if "files" in event.blobs]
    chosen = next((event for event in checked if event.data["verified"]), checked[-1] if checked else None)
    return (chosen, json.loads(ledger.blob(chosen.blobs["files"]))) if chosen else None


def save_proof(ledger: Ledger, attempt: AttemptRecord, folder: Path) -> None:
    """Write what `erdos check FOLDER/Challenge.lean FOLDER` needs."""
    if (found := last_files(ledger, attempt.id)) is None:
        raise BadInput(f"{attempt.id} has submitted nothing, so there is no proof to save.")
    event, files = found
    registration = Registration.read(ledger, attempt.campaign)
    statements = [p["statement"] for p in registration.blob(ledger, "problems") if p["id"] == attempt.problem]
    receipt = json.dumps(json.loads(ledger.blob(event.blobs["receipt"])), indent=2)
    write_proof(
        folder, files, {"receipt.json": f"{receipt}\n"} | ({"Challenge.lean": statements[0]} if statements else {})
    )


def write_proof(folder: Path, files: dict[str, str], beside: dict[str, str]) -> None:
    """The names in `files` come from a record, which may be a stranger's."""
    if not all(re.fullmatch(r"Solution(/[^/\\\0]+)*\.lean", path) and ".." not in path.split("/") for path in files):
        raise SetupFault("The record is damaged: a proof has a file name that no module has.")
    write_files(folder, files | beside)
