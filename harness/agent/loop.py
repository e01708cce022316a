"""The agent's loop."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from harness.agent import compaction, conduct
from harness.agent.attempt import Attempt
from harness.agent.shell import Output
from harness.agent.thread import KINDS, MAIN, Thread
from harness.agent.tools import AgentTool
from harness.agent.workspace import Workspace
from harness.budget import Call, Cause, Ended, Ending, Meter, Paused
from harness.files import require_space
from harness.ledger import Event, Outcome
from harness.models import Fault, ProviderFault, Reply, Stop, ToolCall, ToolResult

_ONLY_FOR_THE_LEAD = ("submit", "delegate")


class Delegate(BaseModel):
    tasks: list[str] = Field(min_length=1, description="One for each helper. It sees your task, and nothing since.")


class Agent:
    """One conversation with a model. It picks up wherever the ledger says that it was."""

    def __init__(
        self,
        attempt: Attempt,
        workspace: Workspace | None,
        tools: Sequence[AgentTool[Any]],
        name: str = MAIN,
        history: dict[str, list[Event]] | None = None,
    ) -> None:
        self._attempt, self._workspace, self._prompts = attempt, workspace, attempt.prompts
        self._history = _history_of(attempt) if history is None else history
        self.thread = Thread(attempt, name, self._history.pop(name, []))
        self._news_of_the_restart = [
            name
            for name, applies in (
                ("restarted", self.thread.had_background_jobs),
                ("unsaved", self.thread.had_unsaved_files),
            )
            if applies
        ]
        self._tools = {tool.name: tool for tool in tools}
        if name == MAIN and tools and "delegate" in attempt.budget.tools:
            text = f"Start up to {attempt.budget.max_helpers} helpers at once, on your workspace and your budget."
            self._tools["delegate"] = AgentTool("delegate", f"{text} Returns their reports.", Delegate, self._delegate)

    async def run(self, system: str, task: str, *, until_text: bool = False) -> Ending | Reply:
        """Work until a limit or a tool raises `Ended`, or with `until_text`, until a reply that calls no tool."""
        thread = self.thread
        if thread.entries:
            await self._report_interruption()
        else:
            thread.open(system, task, [tool.declaration for tool in self._tools.values()])
        while True:
            while thread.pending:
                await self._use(thread.pending[0])
            last = thread.entries[-1]
            if until_text and isinstance(last, Reply):
                return last
            if ending := conduct.ending_of(thread.entries, self._is_usable, self._attempt.budget.max_repeats):
                return ending
            while self._news_of_the_restart:
                thread.say(self._prompts[self._news_of_the_restart.pop(0)])
            if reminder := self._reminder():
                thread.say(self._prompts[reminder])
            await self._ask()

    async def _ask(self) -> None:
        thread, meter = self.thread, self._meter
        try:
            if compaction.is_due(thread, meter.spec):
                await compaction.compact(thread, meter, self._prompts)
            try:
                thread.hear(await meter.call(Call(thread.request(), thread.input_bound, {"thread": thread.name})))
            except ProviderFault as fault:
                if fault.kind is not Fault.OVERFLOW:
                    raise
                await self._recover_from(fault)
        except ProviderFault as fault:
            raise Ended(Outcome.REFUSED, str(fault)) from None  # The meter lets no other fault through.

    async def _recover_from(self, overflow: ProviderFault) -> None:
        try:
            await compaction.compact(self.thread, self._meter, self._prompts, overflowed=True)
        except Ended as ended:
            # HTTP 413 is about a server's limit on bytes, which says nothing of the model's context window.
            if ended.ending.outcome is Outcome.CONTEXT_OVERFLOW and overflow.status == 413:
                raise Paused(Cause.REJECTED, f"Even a short request is refused as too large. {overflow}") from None
            raise

    async def _use(self, call: ToolCall) -> None:
        self._meter.check_overrun()
        self._attempt.clocks.check()
        reply = next(entry for entry in reversed(self.thread.entries) if isinstance(entry, Reply))
        tool = self._tools.get(call.name)
        if reply.stop in (Stop.REFUSAL, Stop.INVALID):
            output = Output("Not run: the provider withheld or invalidated this reply.", True)
        elif tool is None:
            output = Output(f"There is no such tool. The tools are: {', '.join(self._tools) or 'none'}.", True)
        elif isinstance(arguments := tool.read(call), str):
            output = Output(f"{arguments} {self._prompts['cut_off'] * (reply.stop is Stop.LENGTH)}".strip(), True)
        else:
            output = await tool.run(arguments)
        await record_result(self.thread, self._workspace, call, output)

    def _is_usable(self, call: ToolCall) -> bool:
        return call.name in self._tools and not isinstance(self._tools[call.name].read(call), str)

    def _reminder(self) -> str | None:
        last = self.thread.entries[-1]
        if isinstance(last, Reply):
            return "cut_off" if last.stop is Stop.LENGTH else "no_call"
        warn_at = conduct.REPEATS_BEFORE_WARNING
        is_time = isinstance(last, ToolResult) and conduct.repeats(self.thread.entries, warn_at + 1) == warn_at
        return "repeating" if is_time else None

    async def _report_interruption(self) -> None:
        """A command may be what brought the runner down, so the agent decides whether to run it again."""
        if not self.thread.pending:
            return
        first, *rest = self.thread.pending
        if self._is_usable(first) and not self._tools[first.name].repeatable:
            lost = self._prompts["lost"].format(call=f"{first.name} {first.arguments[:500]}")
            await record_result(self.thread, self._workspace, first, Output(lost, True, was_lost=True))
            for call in rest:
                await record_result(self.thread, self._workspace, call, Output(self._prompts["not_run"], True))

    async def _delegate(self, arguments: Delegate) -> Output:
        attempt, lead = self._attempt, self.thread
        if len(arguments.tasks) > attempt.budget.max_helpers:
            return Output(f"At most {attempt.budget.max_helpers} helpers can run at once.", True)
        tools = [tool for name, tool in self._tools.items() if name not in _ONLY_FOR_THE_LEAD]
        limits: list[Exception] = []

        async def help_with(number: int, part: str) -> str:
            # The name depends only on the lead's record, so a resumed lead finds the same helpers.
            name = f"helper-{lead.last_reply}-{len(lead.pending)}-{number}"
            helper = Agent(attempt, self._workspace, tools, name, self._history)
            task = self._prompts["helper"].format(task=lead.task, part=part)
            try:
                with attempt.clocks.helping():
                    result = await helper.run(lead.system, task, until_text=True)
            except Ended as ended:  # If it is the attempt's own limit, the lead meets it at its next step.
                result = ended.ending
            except Exception as error:  # The other helpers' calls are paid for: let them finish.
                limits.append(error)
                return ""
            report = result.text[:8000] if isinstance(result, Reply) else f"[Stopped: {result.message}]"
            return f"Helper {number}: {report}"

        with attempt.clocks.waiting():
            async with asyncio.TaskGroup() as group:
                helpers = [group.create_task(help_with(*numbered)) for numbered in enumerate(arguments.tasks, start=1)]
        if limits:
            raise limits[0]
        return Output("\n\n".join(helper.result() for helper in helpers))

    @property
    def _meter(self) -> Meter:
        assert self._attempt.meter
        return self._attempt.meter


async def record_result(thread: Thread, workspace: Workspace | None, call: ToolCall, output: Output) -> None:
    """A tool's result and its changes to the workspace, in one transaction."""
    data: dict[str, Any] = {"call": call.id, "name": call.name[:100], "is_error": output.is_error}
    data |= {"lost": True} if output.was_lost else {}
    if workspace is None:
        thread.record("tool", data, {"output": output.text.encode(errors="replace")})
        return
    require_space(workspace.folder)  # Otherwise the command may have failed through no fault of the agent's.
    data |= {"busy": True} if workspace.shell.busy else {}
    async with workspace.saving:
        changes = await asyncio.to_thread(workspace.snapshots.take)
        text = (output.text + changes.warning).encode(errors="replace")
        thread.record("tool", data | changes.data, {"output": text}, changes.blobs)


def _history_of(attempt: Attempt) -> dict[str, list[Event]]:
    history = defaultdict(list)
    for event in attempt.ledger.events(attempt.id, KINDS):
        if "thread" in event.data:
            history[event.data["thread"]].append(event)
    return history
