"""The agent's loop."""

from collections.abc import Mapping, Sequence

from harness.agents import stalls
from harness.agents.builtin import compaction, refusals, taking_stock
from harness.agents.builtin.helpers import Helpers
from harness.agents.builtin.one_helper import Conversation
from harness.agents.builtin.prompts import AGENT_PROMPTS
from harness.agents.failures import with_a_second_try
from harness.agents.hints import Hints
from harness.agents.thread import Thread
from harness.inputs.quantities import cut
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle
from harness.interfaces.endings import Ended, Ending
from harness.interfaces.messages import MAIN, ProviderFault, Reply, Stop, ToolCall, ToolResult
from harness.interfaces.tool import ToolOutput
from harness.records.attempt_events import InThread
from harness.records.events import Event
from harness.records.outcomes import Outcome


class BuiltinAgent:
    prompts = AGENT_PROMPTS

    def fingerprint(self) -> Mapping[str, str]:
        return {}

    async def run(self, task: Task, attempt: AttemptHandle) -> Ending:
        history = attempt.history()
        return await with_a_second_try(lambda name: _lead(task, attempt, name, history))


async def _lead(
    task: Task, attempt: AttemptHandle, name: str, history: Sequence[Event[InThread]]
) -> Ending:
    loop = _Loop(task, attempt, name, history)
    if name == MAIN and not loop.thread.entries and (earlier := attempt.earlier_history()):
        loop.thread.inherit(Thread(attempt, MAIN, earlier))
    if not task.tools or "delegate" not in attempt.budget.tools:
        return await loop.run()
    async with Helpers(loop.thread, task, attempt, history, helper_loop) as helpers:
        loop.take_on(helpers)
        return await loop.run()


def helper_loop(
    task: Task, attempt: AttemptHandle, name: str, history: Sequence[Event[InThread]]
) -> Conversation:
    return _Loop(task, attempt, name, history, is_a_helper=True)


class _Loop:
    """One conversation with a model. It picks up wherever the record says that it was."""

    def __init__(
        self,
        task: Task,
        attempt: AttemptHandle,
        name: str,
        history: Sequence[Event[InThread]],
        *,
        is_a_helper: bool = False,
    ) -> None:
        self._task = task
        self._attempt = attempt
        self._prompts = attempt.prompts
        self.thread = thread = Thread(attempt, name, history)
        self.must_stop = False
        news = {"restarted": thread.had_background_jobs, "unsaved": thread.had_unsaved_files}
        self._restart_notices = [prompt for prompt, applies in news.items() if applies]
        self._tools = {tool.name: tool for tool in task.tools}
        self._helpers: Helpers | None = None
        self._hints = None if is_a_helper else Hints(task, attempt, history)
        self._persists = attempt.budget.persist and not task.ends_with_a_reply
        self._recovers = is_a_helper or not task.ends_with_a_reply
        """Whether it goes on after a refusal. A question that is refused is asked again in a new conversation."""

    def take_on(self, helpers: Helpers) -> None:
        self._helpers = helpers
        self._tools |= {tool.name: tool for tool in helpers.tools}

    def open(self, beside: str = "") -> None:
        tools = [tool.declaration for tool in self._tools.values()]
        system = self._task.system
        if self._helpers:
            system += f"\n\n{self._prompts['with_helpers']}"
        self.thread.open(system, self._task.prompt, tools, beside=beside)

    async def run(self) -> Ending:
        """Work until the task is answered, the replies get nowhere, or a limit or a tool raises `Ended`."""
        thread = self.thread
        if thread.entries:
            await self._report_interruption()
        else:
            self.open()
        while True:
            is_newly_inherited = thread.is_newly_inherited
            if self._recovers and refusals.stands_at_one(thread):
                await self._recover(f"{stalls.PATIENCE} replies in a row were refusals.")
            while thread.pending and not self.must_stop:
                self._attempt.check_limits()
                await thread.use_next_tool(self._tools, self._task.workspace)
            if is_newly_inherited:
                thread.say(
                    self._prompts["continued"].format(budget=self._attempt.budget.in_words())
                )
            if self._task.ends_with_a_reply and (response := thread.response):
                return Ending.answered(response)
            if self.must_stop:
                return Ending(Outcome.GAVE_UP, "You stopped it.")
            if taking_stock.is_only_answered(thread.entries, self._attempt):
                thread.say(self._prompts["stock_taken"])
            has_a_hint = self._hints is not None and await self._hints.pass_to(thread)
            has_a_report = await self._take_reports()
            if not (has_a_hint or has_a_report) and (ending := self._stall()):
                return ending
            self._remind()
            while self._restart_notices:
                thread.say(self._prompts[self._restart_notices.pop(0)])
            # Where a reply without a call is the answer, taking stock could pass for one.
            if not self._task.ends_with_a_reply and taking_stock.is_due(
                thread.entries, self._attempt
            ):
                thread.say(self._prompts["take_stock"])
            await self._ask()

    async def _take_reports(self) -> bool:
        """Return whether a report came. A lead that calls no tool while its helpers work is waiting for them."""
        count = len(self.thread.entries)
        response = self.thread.response
        if self._helpers:
            await self._helpers.deliver_reports(
                waits=response is not None and response.reply.stop is Stop.END
            )
        return len(self.thread.entries) > count

    def _stall(self) -> Ending | None:
        """Return an ending if the replies get nowhere, unless the budget persists."""
        if self._persists:
            return None
        own = self.thread.entries[self.thread.inherited :]
        return stalls.ending_of(own, self._is_usable, self._attempt.budget.max_repeats)

    async def _recover(self, why: str) -> None:
        """Go on after a refusal, or end the work for the reason `why` if there have been too many in a row."""
        if self.thread.refusals + 1 >= stalls.PATIENCE and not self._persists:
            raise Ended(Outcome.REFUSED, why)
        await refusals.recover(self.thread, self._attempt, self._kept)

    def _remind(self) -> None:
        """Prompt the model if its last reply was cut off or called no tool, or if it is repeating itself."""
        last = self.thread.entries[-1]
        warn_at = stalls.REPEATS_BEFORE_WARNING
        if isinstance(last, Reply) and last.stop is Stop.LENGTH:
            self.thread.say(self._prompts["cut_off"])
        elif isinstance(last, Reply):
            gave_up = self._persists and last.stop is Stop.END
            self.thread.say(
                self._prompts["go_on" if self._persists else "no_call"], gave_up=gave_up
            )
        elif (
            isinstance(last, ToolResult)
            and (repeats := stalls.repeats(self.thread.entries, warn_at + 1)) >= warn_at
        ):
            if self._persists:
                self.thread.say(self._prompts["change_course"])
            elif repeats == warn_at:
                self.thread.say(self._prompts["repeating"])

    async def _ask(self) -> None:
        try:
            await self._ask_within_the_window()
        except Ended as ended:
            outcome = ended.ending.outcome
            if outcome is Outcome.REFUSED and self._recovers:
                await self._recover(str(ended))
            elif outcome is Outcome.CONTEXT_OVERFLOW and self._persists and self._has_worked:
                parts = [self._prompts["started_afresh"], await self._kept()]
                self.thread.replace_by("\n\n".join(filter(None, parts)))
            else:
                raise

    @property
    def _has_worked(self) -> bool:
        return len(self.thread.entries) > 1

    async def _ask_within_the_window(self) -> None:
        try:
            if compaction.is_due(self.thread, self._attempt):
                await compaction.compact(self.thread, self._attempt, await self._kept())
            await self.thread.ask()
        except ProviderFault as overflow:
            await compaction.compact(self.thread, self._attempt, await self._kept(), overflow)

    async def _kept(self) -> str:
        """Return what outlives a compaction, whatever the model writes."""
        parts = [self._helpers.in_words() if self._helpers else ""]
        if self._hints:
            parts.append(self._hints.in_words())
        if "notes" in self._tools and self._task.workspace:
            parts.append(
                self._prompts["kept"].format(
                    notes=(await self._task.workspace.call("notes", {})).text
                )
            )
        return "\n\n".join(filter(None, parts))

    def _is_usable(self, call: ToolCall) -> bool:
        return call.name in self._tools and not isinstance(self._tools[call.name].read(call), str)

    async def _report_interruption(self) -> None:
        """After a restart, tell the agent that its pending call was lost, unless that call is safe to repeat.

        A command may be what brought the runner down, so the agent decides whether to run it again.
        """
        if not self.thread.pending or refusals.stands_at_one(self.thread):
            return
        first, *rest = self.thread.pending
        if self._is_usable(first) and not self._tools[first.name].repeatable:
            lost = self._prompts["lost"].format(call=cut(compaction.call_in_words(first), 500))
            await self.thread.add_result(
                first, ToolOutput(lost, is_error=True, was_lost=True), self._task.workspace
            )
            for call in rest:
                await self.thread.add_result(
                    call, ToolOutput(self._prompts["not_run"], is_error=True), self._task.workspace
                )
