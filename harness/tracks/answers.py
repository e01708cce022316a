"""An attempt's one response, kept whole with all that it depended on."""

from dataclasses import asdict
from typing import Any

from harness.agent.attempt import Attempt
from harness.agent.thread import Thread
from harness.files import digest
from harness.ledger import Event, Ledger

_SAMPLING = ("temperature", "reasoning_effort", "max_output", "service_tier")


def record_answer(attempt: Attempt, thread: Thread, response: str, **more: str) -> None:
    model = attempt.model
    reply = attempt.ledger.event(attempt.id, thread.last_reply)
    data = {
        "provider": model.api,
        "version": reply.data.get("version") or model.id,
        "sampling": {key: getattr(model, key) for key in _SAMPLING} if model.prices else {},
        "prompt_hash": digest([thread.system, thread.task, [asdict(tool) for tool in thread.tools]]),
        "tools": [tool.name for tool in thread.tools],
    }
    texts = {"response": response} | {name: text for name, text in more.items() if text}
    attempt.journal.append("answered", data, {name: text.encode(errors="replace") for name, text in texts.items()})


def answer_of(ledger: Ledger, attempt: str) -> tuple[Event, dict[str, str]] | None:
    """The event and its texts: `response`, and for some tracks more."""
    if not (events := ledger.events(attempt, ["answered"])):
        return None
    return events[-1], {name: ledger.blob(key).decode() for name, key in events[-1].blobs.items()}


def marks_of(ledger: Ledger, attempt: str) -> dict[str, Any]:
    """What the grader said, with the `answer` that it found. Empty if it has not."""
    if not (events := ledger.events(attempt, ["marked"])):
        return {}
    return events[-1].data | {"answer": ledger.blob(events[-1].blobs["answer"]).decode()}
