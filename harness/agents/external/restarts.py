"""Deciding whether an outside agent's program is started again, and what it is then told."""

from collections.abc import Awaitable, Callable

from harness.agents.external.program import Conversation, Exit, Start
from harness.agents.failures import lasting_overflow, wait_out_refusals
from harness.agents.stalls import PATIENCE
from harness.agents.thread import Thread
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle, LastCall, Traffic
from harness.interfaces.endings import Ended, Paused
from harness.interfaces.messages import MAIN, Fault, ProviderFault
from harness.records.attempt_events import CallClosed, MessageSent
from harness.records.outcomes import Cause, Outcome

_SECONDS_AFTER_AN_OUTAGE = 30


class Restarts:
    def __init__(
        self, task: Task, attempt: AttemptHandle, has_log: Callable[[], Awaitable[bool | None]]
    ) -> None:
        """`has_log` says whether the program's log is in the workspace, or gives None if it keeps none."""
        self._task = task
        self._attempt = attempt
        self._prompts = attempt.prompts
        self._has_log = has_log
        self._refusals = 0
        """How many runs in a row ended at a refusal, with no reply in between."""
        self._cut_offs = 0
        """How many runs in a row ended at a reply that was cut off, with no whole reply in between."""
        self._crashes = 0

    async def first(self) -> Start:
        """Return how the program starts when a runner takes the attempt up."""
        attempt = self._attempt
        history = attempt.history()
        if not history:
            Thread(attempt, MAIN, history).open("", self._task.prompt)
        if any(isinstance(event.body, CallClosed) and event.body.reply for event in history):
            message = self._prompts["outside_restarted"]
        elif attempt.earlier_history():
            message = self._prompts["continued"].format(budget=attempt.budget.in_words())
        else:
            return Start(Conversation.NEW)
        if await self._has_log() is False:
            return self._say(f"{message} {self._prompts['outside_log_lost']}", Conversation.NEW)
        return self._say(message)

    async def after(self, start: Start, ended: Exit, traffic: Traffic) -> Start:
        """Return how the program starts again after a run that began with `start`, or raise `Ended` or `Paused`."""
        if traffic.replies:
            self._refusals = 0
        if traffic.whole_replies:
            self._cut_offs = 0
        fault = traffic.last_fault
        is_outage = fault is not None and fault.is_retryable
        persists = self._attempt.budget.persist
        has_failed = ended.status != 0
        is_by_choice = traffic.last_call is LastCall.ANSWERED and not (has_failed or is_outage)
        if (persists or not is_by_choice) and await self._task.is_done():
            raise Ended(Outcome.GAVE_UP, f"{_how(ended)}.")
        if is_outage:
            await self._attempt.clocks.back_off(_SECONDS_AFTER_AN_OUTAGE, str(fault))
            return self._say(self._prompts["outside_restarted"])
        if traffic.last_call is LastCall.REFUSED:
            return await self._after_a_refusal()
        if traffic.last_call in (LastCall.CUT_OFF, LastCall.CUT_OFF_BY_THE_CAP):
            return self._after_a_cut_off(traffic.last_call)
        if fault and fault.kind is Fault.OVERFLOW and not is_by_choice:
            return self._after_an_overflow(start, ended, traffic, fault)
        if has_failed and fault and fault.kind is Fault.REJECTED:
            why = f"The provider would not take its request. {fault}"
            return self._after_a_rejection(start, ended, traffic, why)
        if has_failed and traffic.last_call is LastCall.NOT_ADMITTED:
            why = f"The proxy had refused a request: {traffic.last_refusal}"
            return self._after_a_rejection(start, ended, traffic, why)
        return self._after_its_own_end(ended, traffic)

    async def _after_a_refusal(self) -> Start:
        """A conversation that holds a refused turn is refused again, so it is rolled back, and then left behind."""
        self._refusals += 1
        if self._refusals >= PATIENCE and not self._attempt.budget.persist:
            raise Ended(Outcome.REFUSED, f"Its program was refused {PATIENCE} times in a row.")
        if self._refusals == 1:
            return self._say(self._prompts["taken_back"], Conversation.ROLL_BACK)
        await wait_out_refusals(self._attempt.clocks, self._refusals)
        return self._say(self._prompts["started_afresh"], Conversation.NEW)

    def _after_a_cut_off(self, last_call: LastCall) -> Start:
        """A reply that the cap cut short is not held against the model. The cap itself will soon end the attempt."""
        if last_call is LastCall.CUT_OFF:
            self._cut_offs += 1
        if self._cut_offs >= PATIENCE and not self._attempt.budget.persist:
            raise Ended(Outcome.TRUNCATED, f"{PATIENCE} replies in a row were cut off.")
        return self._say(self._prompts["cut_off"])

    def _after_an_overflow(
        self, start: Start, ended: Exit, traffic: Traffic, fault: ProviderFault
    ) -> Start:
        message = f"{_how(ended)} after a request that the model's window cannot hold."
        verdict = lasting_overflow(self._attempt.model, fault, message)
        is_the_task_alone = start.conversation is Conversation.NEW and not traffic.replies
        if isinstance(verdict, Paused) or is_the_task_alone:
            raise verdict
        return self._say(self._prompts["started_afresh"], Conversation.NEW)

    def _after_a_rejection(self, start: Start, ended: Exit, traffic: Traffic, why: str) -> Start:
        """The last step may have added what cannot be sent, such as a broken picture, so it is taken back once."""
        has_a_step = traffic.replies > 0 or start.conversation is Conversation.CONTINUE
        is_no_further = start.conversation is Conversation.ROLL_BACK and traffic.replies <= 1
        if is_no_further or not has_a_step:
            raise Paused(Cause.REJECTED, f"{_how(ended)}. {why} {ended.output[-1000:]}")
        return self._say(self._prompts["outside_rejected"].format(why=why), Conversation.ROLL_BACK)

    def _after_its_own_end(self, ended: Exit, traffic: Traffic) -> Start:
        persists = self._attempt.budget.persist
        refusal = ""
        if traffic.last_refusal:
            refusal = f" The proxy had refused a request: {traffic.last_refusal}"
        if not traffic.replies and (ended.status != 0 or persists):
            raise Paused(
                Cause.REJECTED,
                f"{_how(ended)} before the model had answered.{refusal} {ended.output[-1000:]}",
            )
        if ended.exceeded and traffic.replies:
            limit = ended.exceeded.replace("_", " ")
            return self._say(self._prompts["outside_limit"].format(limit=limit))
        if ended.status != 0:
            return self._after_a_crash(ended, refusal)
        if persists:
            return self._say(self._prompts["go_on"], gave_up=True)
        raise Ended(Outcome.GAVE_UP, f"{_how(ended)}.{refusal}")

    def _after_a_crash(self, ended: Exit, refusal: str) -> Start:
        self._crashes += 1
        if self._crashes >= PATIENCE and not self._attempt.budget.persist:
            raise Paused(
                Cause.REJECTED,
                f"{_how(ended)}, and has failed {PATIENCE} times.{refusal} {ended.output[-1000:]}",
            )
        return self._say(self._prompts["outside_restarted"])

    def _say(
        self,
        text: str,
        conversation: Conversation = Conversation.CONTINUE,
        *,
        gave_up: bool = False,
    ) -> Start:
        self._attempt.record(MessageSent(thread=MAIN, gave_up=gave_up), {"text": text.encode()})
        return Start(conversation, text)


def _how(ended: Exit) -> str:
    if ended.exceeded:
        return f"Its program met its {ended.exceeded}"
    return f"Its program ended with status {ended.status}"
