"""The agent's loop."""

import asyncio
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from harness.agents import stalls
from harness.agents.builtin import compaction
from harness.agents.builtin.prompts import AGENT_PROMPTS
from harness.agents.failures import with_a_second_try
from harness.agents.thread import Thread
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle
from harness.interfaces.endings import Ended, Ending
from harness.interfaces.messages import ProviderFault, Reply, Stop, ToolCall, ToolResult
from harness.interfaces.tool import Tool, ToolOutput
from harness.records.attempt_events import InThread
from harness.records.events import Event

_ONLY_FOR_THE_LEAD = ("submit", "delegate")


class Delegate(BaseModel):
    tasks: list[str] = Field(min_length=1, description="One for each helper. It sees your task, and nothing since.")


class BuiltinAgent:
    prompts = AGENT_PROMPTS

    def fingerprint(self) -> Mapping[str, str]:
        return {}

    async def run(self, task: Task, attempt: AttemptHandle) -> Ending:
        history = attempt.history()
        return await with_a_second_try(lambda name: _Loop(task, attempt, name, history, is_the_lead=True).run())


class _Loop:
    """One conversation with a model. It picks up wherever the record says that it was."""

    def __init__(
        self, task: Task, attempt: AttemptHandle, name: str, history: Sequence[Event[InThread]], *, is_the_lead: bool
    ) -> None:
        self._task, self._attempt, self._prompts, self._history = task, attempt, attempt.prompts, history
        self.thread = thread = Thread(attempt, name, history)
        news = {"restarted": thread.had_background_jobs, "unsaved": thread.had_unsaved_files}
        self._news_of_the_restart = [prompt for prompt, applies in news.items() if applies]
        self._tools = {tool.name: tool for tool in task.tools}
        if is_the_lead and task.tools and "delegate" in attempt.budget.tools:
            text = f"Start up to {attempt.budget.max_helpers} helpers at once, on your workspace and your budget."
            self._tools["delegate"] = Tool("delegate", f"{text} Returns their reports.", Delegate, self._delegate)

    async def run(self) -> Ending:
        """Work until the task is answered, the replies get nowhere, or a limit or a tool raises `Ended`."""
        thread = self.thread
        if thread.entries:
            await self._report_interruption()
        else:
            thread.open(self._task.system, self._task.prompt, [tool.declaration for tool in self._tools.values()])
        while True:
            while thread.pending:
                await self._use(thread.pending[0])
            if self._task.ends_with_a_reply and (response := thread.response):
                return Ending.answered(response)
            if ending := stalls.ending_of(thread.entries, self._is_usable, self._attempt.budget.max_repeats):
                return ending
            while self._news_of_the_restart:
                thread.say(self._prompts[self._news_of_the_restart.pop(0)])
            if reminder := self._reminder():
                thread.say(self._prompts[reminder])
            await self._ask()

    async def _ask(self) -> None:
        if compaction.is_due(self.thread, self._attempt.model):
            await compaction.compact(self.thread, self._attempt)
        try:
            await self.thread.ask()
        except ProviderFault as overflow:
            await compaction.compact(self.thread, self._attempt, overflow)

    async def _use(self, call: ToolCall) -> None:
        self._attempt.check_limits()
        reply = next(entry for entry in reversed(self.thread.entries) if isinstance(entry, Reply))
        tool = self._tools.get(call.name)
        if reply.stop in (Stop.REFUSAL, Stop.INVALID):
            output = ToolOutput("Not run: the provider withheld or invalidated this reply.", True)
        elif tool is None:
            output = ToolOutput(f"There is no such tool. The tools are: {', '.join(self._tools) or 'none'}.", True)
        elif isinstance(arguments := tool.read(call), str):
            was_cut_off = reply.stop is Stop.LENGTH
            output = ToolOutput(f"{arguments} {self._prompts['cut_off']}" if was_cut_off else arguments, True)
        else:
            output = await tool.run(arguments)
        await self.thread.add_result(call, output, self._task.workspace)

    def _is_usable(self, call: ToolCall) -> bool:
        return call.name in self._tools and not isinstance(self._tools[call.name].read(call), str)

    def _reminder(self) -> str | None:
        last = self.thread.entries[-1]
        if isinstance(last, Reply):
            return "cut_off" if last.stop is Stop.LENGTH else "no_call"
        warn_at = stalls.REPEATS_BEFORE_WARNING
        is_time = isinstance(last, ToolResult) and stalls.repeats(self.thread.entries, warn_at + 1) == warn_at
        return "repeating" if is_time else None

    async def _report_interruption(self) -> None:
        """A command may be what brought the runner down, so the agent decides whether to run it again."""
        if not self.thread.pending:
            return
        first, *rest = self.thread.pending
        if self._is_usable(first) and not self._tools[first.name].repeatable:
            lost = self._prompts["lost"].format(call=f"{first.name} {first.arguments[:500]}")
            await self.thread.add_result(first, ToolOutput(lost, True, was_lost=True), self._task.workspace)
            for call in rest:
                await self.thread.add_result(call, ToolOutput(self._prompts["not_run"], True), self._task.workspace)

    async def _delegate(self, arguments: Delegate) -> ToolOutput:
        attempt, lead = self._attempt, self.thread
        if len(arguments.tasks) > attempt.budget.max_helpers:
            return ToolOutput(f"At most {attempt.budget.max_helpers} helpers can run at once.", True)
        tools = [tool for name, tool in self._tools.items() if name not in _ONLY_FOR_THE_LEAD]
        limits: list[Exception] = []

        async def help_with(number: int, part: str) -> str:
            # The name depends only on the lead's record, so a resumed lead finds the same helpers.
            name = f"helper-{lead.last_reply}-{len(lead.pending)}-{number}"
            prompt = self._prompts["helper"].format(task=lead.task, part=part)
            task = Task(lead.system, prompt, tools, self._task.workspace, ends_with_a_reply=True)
            try:
                with attempt.clocks.helping():
                    result = await _Loop(task, attempt, name, self._history, is_the_lead=False).run()
            except Ended as ended:  # If it is the attempt's own limit, the lead meets it at its next step.
                result = ended.ending
            except Exception as error:  # The other helpers' calls are paid for: let them finish.
                limits.append(error)
                return ""
            report = result.response.reply.text[:8000] if result.response else f"[Stopped: {result.message}]"
            return f"Helper {number}: {report}"

        with attempt.clocks.waiting():
            async with asyncio.TaskGroup() as group:
                helpers = [group.create_task(help_with(*numbered)) for numbered in enumerate(arguments.tasks, start=1)]
        if limits:
            raise limits[0]
        return ToolOutput("\n\n".join(helper.result() for helper in helpers))
