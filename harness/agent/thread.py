"""One conversation, the agent's or a helper's, as a fold over the attempt's events."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from harness.agent.attempt import Attempt
from harness.budget import Answer
from harness.files import canonical, digest
from harness.ledger import Event
from harness.ledger.blobs import Blobs
from harness.models import Entry, Reply, Request, Said, Tool, ToolCall, ToolResult
from harness.models.usage import read_usage

MAIN = "main"
KINDS = ("opened", "said", "settled", "unconfirmed", "tool", "compacted")
_CONTENT = ("opening", "text", "reply", "output", "context")
# No tokenizer makes more than one token of a byte. These cover what providers wrap around requests and messages.
_REQUEST_OVERHEAD = 1024
_ENTRY_OVERHEAD = 128


def bound_of(entry: Entry) -> int:
    """No fewer than the tokens that `entry` takes."""
    text = json.dumps(entry.native, ensure_ascii=False) if isinstance(entry, Reply) else entry.text
    return len(text.encode()) + _ENTRY_OVERHEAD


def fresh_bound(request: Request) -> int:
    fixed = len(request.system.encode()) + len(canonical([asdict(tool) for tool in request.tools]))
    return _REQUEST_OVERHEAD + fixed + sum(map(bound_of, request.entries))


class Thread:
    """Entries are only ever appended, which keeps caches warm and signed reasoning valid, until a compaction."""

    def __init__(self, attempt: Attempt, name: str, history: Sequence[Event] = ()) -> None:
        self.name, self._attempt = name, attempt
        self.system = self.task = self.summary = ""
        self.tools: list[Tool] = []
        self.entries: list[Entry] = []
        self.input_bound = 0
        self.last_reply = 0
        """The `seq` of the last reply."""
        self.had_background_jobs = self.had_unsaved_files = False
        self.bound_without_notes = 0
        """The size of the conversation when the model last failed to write notes, since its last compaction."""
        start = max((index for index, event in enumerate(history) if "context" in event.blobs), default=1)
        live = [*history[:1], *history[start:]]
        content = attempt.ledger.blobs(e.blobs[key] for e in live for key in _CONTENT if key in e.blobs)
        for event in live:
            self._apply(event, {key: content[event.blobs[key]] for key in _CONTENT if key in event.blobs})

    def request(self, entries: Sequence[Entry] | None = None) -> Request:
        key = digest([self._attempt.id, self._attempt.journal.record.began, self.name])[:32]
        return Request(self.system, self.entries if entries is None else entries, self.tools, key)

    @property
    def pending(self) -> Sequence[ToolCall]:
        """The last reply's calls that have no result yet."""
        for answered, entry in enumerate(reversed(self.entries)):
            if not isinstance(entry, ToolResult):
                return entry.calls[answered:] if isinstance(entry, Reply) else ()
        return ()

    def open(self, system: str, task: str, tools: Sequence[Tool]) -> None:
        opening = {"system": system, "task": task, "tools": [asdict(tool) for tool in tools]}
        self.record("opened", {}, {"opening": json.dumps(opening).encode()})

    def say(self, text: str) -> None:
        self.record("said", {}, {"text": text.encode()})

    def record(
        self, kind: str, data: Mapping[str, Any], content: Mapping[str, bytes], files: Blobs | None = None
    ) -> None:
        blobs = {**(files or {}), **content}
        self._apply(self._attempt.journal.append(kind, {"thread": self.name, **data}, blobs), content)

    def hear(self, answer: Answer) -> None:
        """Take in a reply that the meter has recorded."""
        self._apply(answer.event, answer.blobs)

    def _apply(self, event: Event, content: Mapping[str, bytes]) -> None:
        if "opening" in content:
            opening = json.loads(content["opening"])
            self.system, self.task = opening["system"], opening["task"]
            self.tools = [Tool(**tool) for tool in opening["tools"]]
            self._restart()
        elif "context" in content:
            self.summary = content["context"].decode()
            self._restart()
        elif event.data.get("purpose") == "compaction":
            if "reply" in content:  # It held no usable notes, and is no part of the conversation.
                self.bound_without_notes = self.input_bound
        elif "reply" in content:
            reply, self.last_reply = Reply.from_bytes(content["reply"]), event.seq
            if usage := read_usage(self._attempt.model.api, event.data.get("usage")):
                # What was counted need not be bounded again. Hidden reasoning can be longer than its text.
                self.input_bound = usage.prompt + max(0, usage.output - bound_of(reply))
            self._add(reply)
        elif "output" in content:
            self.had_background_jobs = event.data.get("busy", False)
            self.had_unsaved_files = "unsaved" in event.data
            text, data = content["output"].decode(), event.data
            self._add(ToolResult(data["call"], text, data["is_error"], data.get("lost", False)))
        elif "text" in content:
            self._add(Said(content["text"].decode()))

    def _restart(self) -> None:
        self.entries = [Said("\n\n".join(filter(None, [self.task, self.summary])))]
        self.input_bound, self.bound_without_notes = fresh_bound(self.request()), 0

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.input_bound += bound_of(entry)
