"""One conversation, as a fold over the attempt's events."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any, cast

from harness.files import JsonObject
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle, Generation
from harness.interfaces.endings import Response
from harness.interfaces.messages import (
    MAIN,
    Entry,
    Reply,
    Request,
    Stop,
    ToolCall,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from harness.interfaces.tool import Snapshot, Tool, ToolOutput, Workspace
from harness.metering.bounds import bound_of, fresh_bound
from harness.providers.usage import usage_of
from harness.records.attempt_events import (
    CallClosed,
    Compacted,
    HintPassed,
    InThread,
    MessageSent,
    Opened,
    Settled,
    ToolUsed,
    WorkspaceChange,
)
from harness.records.events import Event

COMPACTION = "compaction"
"""The purpose of a call that asks for notes to replace the conversation."""


class Thread:
    """A conversation with a model, rebuilt from the attempt's events and recorded as it grows.

    Until a compaction or a refusal, entries are only ever appended, which keeps caches warm and signed reasoning valid.
    """

    def __init__(
        self, attempt: AttemptHandle, name: str, history: Sequence[Event[InThread]] | None = None
    ) -> None:
        """Pick the conversation up where the record left it. A caller that has read the `history` may pass it."""
        self.name = name
        self._attempt = attempt
        self.system = self.task = self.summary = ""
        self.tools: list[ToolSpec] = []
        self.entries: list[Entry] = []
        self.input_bound = 0
        """An upper bound on the conversation's tokens, from which a call's cost is reserved."""
        self.size = 0
        """Its tokens as the provider last reported them, and a bound on what has been added since."""
        self.inherited = 0
        """How many of its entries come from the attempt that this one continues."""
        self.is_newly_inherited = False
        """Whether the model has yet to be told that this attempt continues an earlier one."""
        self.last_reply = 0
        """The `seq` of the last reply."""
        self.version = ""
        """The model that the provider says gave the last reply."""
        self.had_background_jobs = self.had_unsaved_files = False
        self.size_without_notes = 0
        """The size of the conversation when the model last failed to write notes, since its last compaction."""
        self.refusals = 0
        """How many refusals in a row have been answered by taking something out of the conversation."""
        if history is None:
            history = attempt.history()
        self._replay([event for event in history if event.body.thread == name])

    @classmethod
    def on(cls, task: Task, attempt: AttemptHandle, name: str = MAIN) -> "Thread":
        """Pick the conversation up, or else open it with the task and its tools."""
        thread = cls(attempt, name)
        if not thread.entries:
            thread.open(task.system, task.prompt, [tool.declaration for tool in task.tools])
        return thread

    def request(self, entries: Sequence[Entry] | None = None) -> Request:
        if entries is None:
            return Request(self.system, self.entries, self.tools, self.input_bound)
        return Request(self.system, entries, self.tools)

    @property
    def pending(self) -> Sequence[ToolCall]:
        """The last reply's calls that have no result yet."""
        for answered, entry in enumerate(reversed(self.entries)):
            if not isinstance(entry, ToolResult):
                if isinstance(entry, Reply):
                    return entry.calls[answered:]
                return ()
        return ()

    @property
    def response(self) -> Response | None:
        """The conversation's answer, if it stands at a reply."""
        if not self.entries or not isinstance(last := self.entries[-1], Reply):
            return None
        outputs = [entry.text for entry in self.entries if isinstance(entry, ToolResult)]
        return Response(last, self.name, outputs[-1] if outputs else "")

    def open(
        self, system: str, task: str, tools: Sequence[ToolSpec] = (), *, beside: str = ""
    ) -> None:
        opening = _opening(system, task, tools)
        opened = Opened(thread=self.name, beside=beside)
        self._apply(self._attempt.record(opened, {"opening": opening.encode()}), opening)

    def inherit(self, earlier: "Thread") -> None:
        """Open as an exact copy of another attempt's conversation, so that its signed reasoning stays valid."""
        opening = _opening(earlier.system, earlier.task, earlier.tools)
        sizes = {"input_bound": earlier.input_bound, "size": earlier.size}
        past = json.dumps(
            {"summary": earlier.summary, "entries": list(map(asdict, earlier.entries)), **sizes}
        ).encode()
        blobs = {"opening": opening.encode(), "inherited": past}
        self._apply(self._attempt.record(Opened(thread=self.name), blobs), opening)
        self._load_inherited(past)

    def say(self, text: str, *, gave_up: bool = False, report_of: str = "") -> None:
        sent = MessageSent(thread=self.name, gave_up=gave_up, report_of=report_of)
        self._apply(self._attempt.record(sent, {"text": text.encode()}), text)

    async def add_hint(self, number: int, text: str, workspace: Workspace) -> None:
        """Record a person's hint and the file that came with it, in one transaction."""
        async with workspace.saving() as snapshot:
            passed = HintPassed(thread=self.name, told=number, **snapshot.change.to_data())
            text += snapshot.warning
            blobs = {**snapshot.pieces, "text": text.encode()}
            self._apply(self._attempt.record(passed, blobs), text)

    def take_back(self, count: int, text: str, *, refusals: int) -> None:
        """Replace the last `count` entries by a message. What precedes them stays cached, and validly signed."""
        sent = MessageSent(thread=self.name, takes_back=count, refusals=refusals)
        self._apply(self._attempt.record(sent, {"text": text.encode()}), text)

    def replace_by(self, context: str, *, refusals: int = 0) -> None:
        compacted = Compacted(thread=self.name, refusals=refusals)
        self._apply(self._attempt.record(compacted, {"context": context.encode()}), context)

    async def ask(
        self,
        request: Request | None = None,
        purpose: str = "",
        context: Callable[[Reply], str | None] | None = None,
    ) -> Generation:
        """Call the model on this conversation, or on `request`, and take its reply in."""
        made = await self._attempt.generate(
            request or self.request(), thread=self.name, purpose=purpose, context=context
        )
        self._close_call(made.event, made.context or made.reply)
        return made

    async def use_tools(self, task: Task) -> None:
        """Carry out the last reply's calls with the task's tools, and record their results."""
        tools = {tool.name: tool for tool in task.tools}
        while self.pending:
            await self.use_next_tool(tools, task.workspace)

    async def use_next_tool(
        self, tools: Mapping[str, Tool[Any]], workspace: Workspace | None
    ) -> None:
        """Carry out the first pending call, and record its result. The calls of a refused reply are not run."""
        call = self.pending[0]
        reply = next(entry for entry in reversed(self.entries) if isinstance(entry, Reply))
        tool = tools.get(call.name)
        if reply.stop in (Stop.REFUSAL, Stop.INVALID):
            said = "Not run: the provider withheld or invalidated this reply."
            output = ToolOutput(said, is_error=True)
        elif tool is None:
            said = f"There is no such tool. The tools are: {', '.join(tools) or 'none'}."
            output = ToolOutput(said, is_error=True)
        elif isinstance(arguments := tool.read(call), str):
            cut_off = self._attempt.prompts.get("cut_off") if reply.stop is Stop.LENGTH else None
            output = ToolOutput(f"{arguments} {cut_off}" if cut_off else arguments, is_error=True)
        else:
            output = await tool.run(arguments)
        await self.add_result(call, output, workspace)

    async def add_result(
        self, call: ToolCall, output: ToolOutput, workspace: Workspace | None
    ) -> None:
        """Record a tool's result and its changes to the workspace, in one transaction."""
        async with (
            workspace.saving()
            if workspace
            else nullcontext(Snapshot(WorkspaceChange(), {})) as snapshot
        ):
            used = ToolUsed(
                thread=self.name,
                call=call.id,
                name=call.name[:100],
                is_error=output.is_error,
                lost=output.was_lost,
                busy=snapshot.is_busy,
                **snapshot.change.to_data(),
            )
            content = (output.text + snapshot.warning).encode(errors="replace")
            self._apply(
                self._attempt.record(used, {**snapshot.pieces, "output": content}), content.decode()
            )

    def _replay(self, events: Sequence[Event[InThread]]) -> None:
        """Rebuild the conversation. Only the opening, and what follows the last compaction, need to be read."""
        start = max(
            (index for index, event in enumerate(events) if _is_a_compaction(event.body)), default=1
        )
        live = [
            (event, key)
            for event in [*events[:1], *events[start:]]
            if (key := _content_of(event.body))
        ]
        contents = self._attempt.read(key for _, key in live)
        for event, key in live:
            self._apply(event, contents[key].decode())
            if isinstance(event.body, Opened) and (past := event.body.inherited):
                self._load_inherited(self._attempt.read([past])[past])

    def _load_inherited(self, past: bytes) -> None:
        fields = json.loads(past)
        self.summary = fields["summary"]
        self.input_bound = fields["input_bound"]
        self.size = fields["size"]
        self.entries = list(map(_entry_from_json, fields["entries"]))
        self.inherited = len(self.entries)
        self.is_newly_inherited = True

    def _apply(self, event: Event[InThread], content: str) -> None:
        match event.body:
            case Opened():
                opening = json.loads(content)
                self.system = opening["system"]
                self.task = opening["task"]
                self.tools = [ToolSpec(**tool) for tool in opening["tools"]]
                self._restart("")
            case Compacted() as compacted:
                self.refusals = compacted.refusals
                self._restart(content)
            case CallClosed() as closed:
                result = content if closed.context else Reply.from_bytes(content.encode())
                self._close_call(cast(Event[CallClosed], event), result)
            case ToolUsed() as used:
                self.had_background_jobs = used.busy
                self.had_unsaved_files = used.unsaved > 0
                self._add(ToolResult(used.call, content, used.is_error, used.lost, used.busy))
            case MessageSent() as sent:
                self.is_newly_inherited = False
                self.refusals = sent.refusals or self.refusals
                del self.entries[len(self.entries) - sent.takes_back :]
                self.inherited = min(self.inherited, len(self.entries))
                self._add(UserMessage(content))

    def _close_call(self, event: Event[CallClosed], result: Reply | str) -> None:
        """`result` is the reply, or the context that the reply gave in place of the conversation."""
        closed = event.body
        if isinstance(result, str):
            self.refusals = 0
            self._restart(result)
        elif closed.purpose == COMPACTION:
            # It held no usable notes, and is no part of the conversation.
            self.size_without_notes = self.size
        else:
            self.last_reply = event.seq
            self.version = closed.version
            if result.stop is not Stop.REFUSAL:
                self.refusals = 0
            self._add(result)
            if isinstance(closed, Settled) and (usage := usage_of(self._attempt.model, closed)):
                # What was counted need not be bounded again. Hidden reasoning can be longer than its text.
                self.input_bound = usage.prompt + max(usage.output, bound_of(result))
                self.size = usage.prompt + usage.output

    def _restart(self, summary: str) -> None:
        self.summary = summary
        self.entries = [UserMessage("\n\n".join(filter(None, [self.task, summary])))]
        self.input_bound = self.size = fresh_bound(self.request())
        self.size_without_notes = 0
        self.inherited = 0
        self.is_newly_inherited = False

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        bound = bound_of(entry)
        self.input_bound += bound
        self.size += bound


def _opening(system: str, task: str, tools: Sequence[ToolSpec]) -> str:
    return json.dumps({"system": system, "task": task, "tools": [asdict(tool) for tool in tools]})


def _entry_from_json(fields: JsonObject) -> Entry:
    if "native" in fields:
        return Reply.from_json(fields)
    if "call" in fields:
        return ToolResult(**fields)
    return UserMessage(**fields)


def _is_a_compaction(body: InThread) -> bool:
    return isinstance(body, Compacted | CallClosed) and bool(body.context)


def _content_of(body: InThread) -> str:
    """Return the hash of the text that the event adds to its conversation, if it adds any."""
    match body:
        case Opened():
            return body.opening
        case Compacted():
            return body.context
        case CallClosed():
            return body.context or body.reply
        case ToolUsed():
            return body.output
        case MessageSent():
            return body.text
    return ""
