"""An attempt's events as something to read."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput, SetupFault
from harness.files import write_files
from harness.inputs.quantities import cut, show_duration, show_usd
from harness.interfaces.messages import MAIN, Reply, Stop
from harness.lean.tools import messages
from harness.ledger import AttemptRecord, Ledger
from harness.metering.proxy.reading import newly_told
from harness.records.attempt_events import (
    Answered,
    AttemptEnded,
    AttemptPaused,
    BaselineTried,
    CallClosed,
    Checked,
    Concluded,
    Delayed,
    Flagged,
    HintPassed,
    InThread,
    Marked,
    MessageSent,
    Opened,
    ProgramEnded,
    Released,
    RequestRefused,
    Reserved,
    Started,
    TakenUpToEnd,
    ToolUsed,
    Unconfirmed,
    WorkspaceSaved,
)
from harness.records.campaign_events import Rechecked
from harness.records.events import Body, Event
from harness.records.model import IMPORTED

_READ = (
    "opening",
    "text",
    "reply",
    "output",
    "context",
    "receipt",
    "source",
    "messages",
    "answer",
    "lemmas",
    "result",
    "request",
    "response",
)
_EVENTS_AT_ONCE = 200


@dataclass(frozen=True)
class Passage:
    seq: int
    at: int
    thread: str
    role: str
    """`system`, `user`, `reasoning`, `model`, `call`, `result`, `verdict` or `note`."""
    title: str
    text: str = ""
    changed: tuple[str, ...] = ()
    """The files that its step changed."""


@dataclass(frozen=True)
class Submission:
    checked: Checked
    files: dict[str, str]


def with_content(
    ledger: Ledger, events: Sequence[Event[Body]]
) -> Iterator[tuple[Event[Body], dict[str, bytes]]]:
    for start in range(0, len(events), _EVENTS_AT_ONCE):
        chunk = events[start : start + _EVENTS_AT_ONCE]
        blobs = ledger.blobs(
            event.blobs[key] for event in chunk for key in _READ if key in event.blobs
        )
        for event in chunk:
            yield event, {key: blobs[event.blobs[key]] for key in _READ if key in event.blobs}


def passages(ledger: Ledger, events: Sequence[Event[Body]]) -> Iterator[Passage]:
    for event, content in with_content(ledger, events):
        changed = (
            tuple(event.body.files)
            if isinstance(event.body, ToolUsed | HintPassed | WorkspaceSaved)
            else ()
        )
        for role, title, text in _describe(event, content):
            yield Passage(event.seq, event.at, thread_of(event), role, title, text, changed)


def thread_of(event: Event[Body]) -> str:
    return (event.body.thread if isinstance(event.body, InThread | Reserved) else "") or MAIN


def _describe(event: Event[Body], content: dict[str, bytes]) -> Iterator[tuple[str, str, str]]:
    """Yield the role, title and text of each passage that the event makes."""
    texts = {key: value.decode() for key, value in content.items()}
    match event.body:
        case Opened() as opened:
            opening = json.loads(texts["opening"])
            if opening["system"]:
                yield "system", "system", opening["system"]
            yield "user", "task", opening["task"]
            if opened.inherited:
                yield (
                    "note",
                    "takes up the conversation and the files of the attempt that it continues",
                    "",
                )
        case Reserved() if "request" in content:
            for told in newly_told(content["request"]):
                yield (
                    ("result", "tool result", told.text)
                    if told.role == "tool"
                    else (told.role, told.role, told.text)
                )
        case RequestRefused():
            yield "note", "the proxy refused a request", texts["text"]
        case ProgramEnded() as program:
            yield "note", f"the agent's program ended with status {program.status}", texts["output"]
        case CallClosed() as call if call.reply:
            yield from _describe_reply(call, Reply.from_bytes(content["reply"]))
        case CallClosed() as call:
            cost = "free" if isinstance(call, Released) else f"{show_usd(call.usd)} {call.KIND}"
            yield "note", f"failed call ({cost})", call.why
        case ToolUsed() as used:
            yield (
                "result",
                f"{used.name} {'failed' if used.is_error else 'result'}",
                texts["output"],
            )
        case HintPassed():
            yield "user", "a person's hint", texts["text"]
        case MessageSent() as sent:
            yield (
                "user",
                "harness (the model gave up)" if sent.gave_up else "harness",
                texts["text"],
            )
        case Checked() as checked:
            title = f"{'last check' if checked.final else 'submission'}: {checked.verdict}"
            yield (
                "verdict",
                f"{title} ({checked.reason})" if checked.reason else title,
                json.loads(texts["receipt"])["message"],
            )
        case Marked() as marked:
            verdict = {True: "correct", False: "wrong", None: "undecided"}[marked.correct]
            yield "verdict", f"grader: {verdict}", f"{texts['answer']}\n{marked.why}".strip()
        case Answered() as answered if answered.provider == IMPORTED:  # No call holds its text.
            yield "model", "imported response", texts["response"]
        case Answered() if texts.get("lemmas"):
            yield "verdict", "lemmas that the kernel confirms", texts["lemmas"]
        case Flagged() | Concluded():
            yield "note", event.kind, texts.get("text") or texts["result"]
        case BaselineTried():
            yield "call", "baseline ran Lean", texts["source"].rpartition("end Baseline")[2].strip()
            errors = messages(texts["messages"], "error")
            if errors:
                yield "result", "Lean's errors", cut("\n\n".join(errors))
        case WorkspaceSaved() as saved if not all(
            path.startswith(".agent") for path in saved.files
        ):
            yield "note", "its files changed", ""
        case AttemptEnded() as ended:
            yield "note", f"ended: {ended.outcome}", ended.message
        case AttemptPaused() as paused:
            yield "note", "paused", paused.message
        case Delayed() as delayed:
            yield (
                "note",
                f"lost {show_duration(delayed.seconds)} of wall time to a pause or an outage",
                "",
            )
        case TakenUpToEnd():
            yield "note", "taken up to be ended", ""
        case Started() if event.seq:
            yield "note", "resumed", ""
    if "context" in texts:
        yield "user", "context after compaction", texts["context"]


def _describe_reply(closed: CallClosed, reply: Reply) -> Iterator[tuple[str, str, str]]:
    notes = [show_usd(closed.usd)]
    if isinstance(closed, Unconfirmed):
        notes.append("unconfirmed")
    if reply.stop is not Stop.END:
        notes.append(reply.stop)
    if reply.reasoning:
        yield "reasoning", "reasoning", reply.reasoning
    yield "model", f"{closed.purpose or 'model'} ({', '.join(notes)})", reply.text
    for call in reply.calls:
        arguments = call.parsed()
        if arguments is None:
            lines = [call.arguments]
        else:
            lines = [f"{key}: {value}" for key, value in arguments.items()]
        yield "call", f"call {call.name}", "\n".join(lines)


def last_submission(ledger: Ledger, attempt: str) -> Submission | None:
    """Return the accepted submission, or else the last one."""
    checks = [event.body for event in ledger.events(attempt, Checked) if event.body.files]
    if not checks:
        return None
    chosen = next((check for check in checks if check.verified), checks[-1])
    return Submission(checked=chosen, files=json.loads(ledger.blob(chosen.files)))


def save_proof(ledger: Ledger, attempt: AttemptRecord, folder: Path) -> None:
    """Write what `erdos check FOLDER/Challenge.lean FOLDER` needs."""
    found = last_submission(ledger, attempt.id)
    if found is None:
        raise BadInput(f"{attempt.id} has submitted nothing, so there is no proof to save.")
    registration = ledger.registration(attempt.campaign)
    receipt = found.checked.receipt
    for each in registration.bodies(Rechecked):
        if each.attempt == attempt.id and not each.inconclusive:
            receipt = each.receipt
    beside = {"receipt.json": json.dumps(json.loads(ledger.blob(receipt)), indent=2) + "\n"}
    problem = registration.public_problems.get(attempt.problem)
    if problem:
        beside["Challenge.lean"] = problem.statement
    write_proof(folder, found.files, beside)


def write_proof(folder: Path, files: dict[str, str], beside: dict[str, str]) -> None:
    """Write a proof's files after checking their names, which come from a record that may be a stranger's."""
    if not all(
        re.fullmatch(r"Solution(/[^/\\\0]+)*\.lean", path) and ".." not in path.split("/")
        for path in files
    ):
        raise SetupFault("The record is damaged: a proof has a file name that no module has.")
    write_files(folder, files | beside)
