"""The events on an attempt's chain. A field that a bundle may withhold has a default."""

from typing import ClassVar, Self

from pydantic import Field

from harness.files import JsonObject
from harness.records.events import Blob, Body
from harness.records.money import Money
from harness.records.outcomes import Cause, Outcome, Verdict
from harness.records.prices import Usage

Recipe = list[int | tuple[int, int]]
FileChange = tuple[str, str, Recipe] | tuple[str, str] | None
"""`harness.tools.saved_files` explains it."""


class Started(Body):
    """A runner has taken the attempt up, for the first time or again."""

    KIND = "started"
    harness: str = ""


class TakenUpToEnd(Started):
    """`erdos stop --end` has taken the attempt up, and its agent will do no more work."""

    KIND = "taken_up_to_end"


class Delayed(Body):
    """A pause or an outage took this much of the attempt's wall time."""

    KIND = "delayed"
    seconds: float


class WorkspaceChange(Body):
    """What has changed in the workspace since the last event of this sort."""

    OMITS_DEFAULTS: ClassVar[bool] = True
    files: dict[str, FileChange] = Field(default_factory=dict)
    stored: int = 0
    """The size of the new pieces, in compressed bytes."""
    unsaved: int = 0
    """How many files and folders are not saved."""
    workspace: str = ""
    """The worker whose own workspace this is, if it is not the lead's."""


class WorkspaceCreated(WorkspaceChange):
    KIND = "workspace"


class InThread(Body):
    """A part of one conversation. These are the events that an agent may read."""

    OMITS_DEFAULTS: ClassVar[bool] = True
    thread: str = ""


class Opened(InThread):
    """A conversation begins, with its system prompt, task and tools."""

    KIND = "opened"
    opening: Blob = ""
    beside: str = ""
    """The conversation that goes on meanwhile, if this is a helper's that works in the background."""
    inherited: Blob = ""
    """The conversation so far, if it comes from an attempt that this one continues."""


class MessageSent(InThread):
    """The harness speaks, as the user."""

    KIND = "said"
    text: Blob = ""
    gave_up: bool = False
    """Whether it answers a reply that gave up, under a budget that persists."""
    report_of: str = ""
    """The conversation of the helper whose report this is."""
    refusals: int = 0
    """How many refusals in a row it answers."""
    takes_back: int = 0
    """How many of the conversation's last messages it replaces."""


class HintPassed(MessageSent, WorkspaceChange):
    """A person's hint reaches the agent, and its file, if it has one, reaches the workspace."""

    KIND = "hint"
    told: int = 0
    """The `seq` of its `Told` on the campaign's chain."""


class Delegated(InThread):
    """The lead gives a lemma to a worker, which is a helper with a workspace and a share of its own."""

    KIND = "delegated"
    worker: str = ""
    """The name of the worker's conversation."""
    lemma: str = ""
    usd: Money
    """Its share of the attempt's cap."""
    model: str = ""
    note: Blob = ""


class WorkerEnded(InThread):
    """A worker has finished, with this report for its lead."""

    KIND = "worker_ended"
    worker: str = ""
    report: Blob = ""


class ToolUsed(InThread, WorkspaceChange):
    KIND = "tool"
    call: str
    name: str = ""
    is_error: bool
    lost: bool = False
    """Whether an interruption took the call's result."""
    busy: bool = False
    """Whether background jobs were running afterwards."""
    output: Blob = ""


class Compacted(InThread):
    """The conversation was replaced by `context`, with no call to the model."""

    KIND = "compacted"
    context: Blob = ""
    refusals: int = 0
    """How many refusals in a row it answers."""


class WorkspaceSaved(WorkspaceChange):
    """An outside agent has changed its files."""

    KIND = "saved"


class ProgramEnded(InThread):
    """An outside agent's program has ended by itself, or at a limit of its sandbox."""

    KIND = "program"
    status: int = 0
    output: Blob = ""
    """The end of what it printed."""


class RequestRefused(InThread):
    """The proxy would not pass a request on."""

    KIND = "refused"
    text: Blob = ""


class Reserved(Body):
    """The worst case of a call is set aside. This event's `seq` names the call."""

    KIND = "reserved"
    OMITS_DEFAULTS: ClassVar[bool] = True
    usd: Money
    model: str = ""
    input_bound: int = 0
    max_output: int = 0
    lowered_by_the_campaign: bool = False
    """Whether `max_output` is only what the campaign's cap had left."""
    long_cache: bool = False
    thread: str = ""
    purpose: str = ""
    request: Blob = ""
    """An outside agent's request, as `harness.metering.proxy.conversations` stores it."""


class CallClosed(InThread):
    """A call is over, with a reply or with a reason for having none."""

    call: int
    usd: Money
    """What the call cost if it is settled, and otherwise what was reserved."""
    purpose: str = ""
    version: str = ""
    """The model that the provider says it ran."""
    request_id: str = ""
    """The provider's id of the request, or else of its reply."""
    why: str = ""
    fault: str = ""
    reply: Blob = ""
    context: Blob = ""
    """What replaces the conversation, if the reply holds the notes for that."""


class Bill(Body):
    """What a provider charged for a call."""

    usd: Money
    usage: JsonObject | None = None
    """As the provider reported it."""
    tokens: Usage | None = None
    """As it was read, for an auditor who lacks the provider's plug-in."""
    helper_model: str = ""
    """The name of the model that was called, if it is not the attempt's own."""
    overrun: str = ""
    """A message, if the call cost more than was reserved."""


class Settled(CallClosed, Bill):
    KIND = "settled"


class Released(CallClosed):
    """The call certainly cost nothing."""

    KIND = "released"


class Unconfirmed(CallClosed):
    """The call's cost is unknown, so its whole reservation counts against the cap."""

    KIND = "unconfirmed"


AgentEvent = (
    Opened
    | MessageSent
    | ToolUsed
    | Compacted
    | WorkspaceSaved
    | ProgramEnded
    | Delegated
    | WorkerEnded
)
"""What an agent may record."""


class BaselineTried(Body):
    KIND = "tried"
    source: Blob = ""
    messages: Blob = ""


class Checked(Body):
    """The checker judged a submission. This is also the answer on an outside submission's chain."""

    KIND = "checked"
    verdict: Verdict
    reason: str | None = None
    submission: str | None = None
    """The hash of its files."""
    final: bool = False
    """Whether it was checked because the attempt ended."""
    verified: bool = False
    """Whether it passed the quick check, whatever certifying then said."""
    receipt: Blob = ""
    files: Blob = ""


class PlanChanged(Body):
    """The checker accepted a proof or disproof of the theorem or of a lemma, which may rest on other lemmas."""

    KIND = "plan_changed"
    OMITS_DEFAULTS: ClassVar[bool] = True
    lemma: str = ""
    """The lemma that it is about, or "" for the theorem."""
    verdict: Verdict
    uses: list[str] = Field(default_factory=list)
    """The lemmas on which the kernel found it to rest."""
    worker: str = ""
    """The worker that made it, if one did."""
    stated: Blob = ""
    """The lemmas that it adds to the plan, as `harness.records.plan.Lemma` describes them."""
    files: Blob = ""
    """The texts that it adds to the plan's files, or replaces there, by their paths."""
    leads_files: Blob = ""
    """The lead's own files that its new lemmas were moved out of, as they are afterwards."""
    checked: Blob = ""
    """The files of the proof or disproof itself, from its Solution.lean down."""
    receipt: Blob = ""


class Flagged(Body):
    """The model doubts the statement."""

    KIND = "flagged"
    text: Blob = ""


class Answered(Body):
    """The attempt's one response, with all that it depended on."""

    KIND = "answered"
    provider: str
    version: str
    sampling: dict[str, str | int | float | None]
    prompt_hash: str = ""
    tools: list[str]
    response: Blob = ""
    reasoning: Blob = ""
    tool_output: Blob = ""
    lemmas: Blob = ""


class Reduced(Body):
    """The kernel confirms that a failed attempt's answer follows from its open lemmas."""

    KIND = "reduced"
    reduction: Blob = ""
    """The JSON of a `harness.records.reduction.Reduction`."""


class Marked(Body):
    """A grader marked the response. None means that it could not decide."""

    KIND = "marked"
    correct: bool | None
    symbolic: bool | None = None
    numeric: bool | None = None
    why: str = ""
    grader: int = 1
    """The revision of the grader."""
    answer: Blob = ""


class Concluded(Body):
    """An attempt of an auxiliary campaign has its result."""

    KIND = "concluded"
    result: Blob = ""


class Facts(Body):
    """The small values about an attempt that reports need, so that they read no transcript."""

    message: str = ""
    cause: Cause = Cause.HALT
    """Why it is paused, if it is."""
    in_batch: bool = False
    disrupted: str | None = None
    """What faults took from it, if that spoils a score."""
    kernels: list[tuple[str, str]] = Field(default_factory=list)
    """The name and version of each kernel that certified its proof."""
    submissions: int | None = None
    reasons: dict[str, int] | None = None
    """How many submissions were rejected for each reason."""
    lemmas: int | None = None
    """How many lemmas of a failed attempt the kernel confirms. It is set to None if checking them met a limit."""
    flag: str = ""
    give_ups: int = 0
    """How often the model gave up and was told to go on."""
    write_up_overrun: str = ""
    """A message, if the call for a solve's write-up cost more than was reserved."""
    symbolic: bool | None = None
    numeric: bool | None = None

    @property
    def has_summary(self) -> bool:
        """Whether the attempt failed and left a closing summary."""
        return "lemmas" in self.model_fields_set

    def __or__(self, other: "Facts") -> Self:
        return self.model_copy(
            update={name: getattr(other, name) for name in other.model_fields_set}
        )


class Left(Facts):
    """A runner has let go of the attempt, whose clocks then stood at these times."""

    wall_seconds: float = 0
    working_seconds: float = 0
    checker_seconds: float = 0

    @property
    def facts(self) -> Facts:
        return Facts.model_validate(self.to_data())


class AttemptPaused(Left):
    KIND = "paused"


class AttemptEnded(Left):
    KIND = "ended"
    outcome: Outcome
