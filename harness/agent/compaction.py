"""Replacing a long conversation by a summary. The call is metered like any other, and the ledger keeps everything."""

from collections.abc import Sequence
from dataclasses import replace

from harness.agent.shell import cut
from harness.agent.thread import Thread, bound_of, fresh_bound
from harness.budget import Call, Ended, Meter
from harness.ledger import Outcome
from harness.models import Entry, Fault, ModelSpec, ProviderFault, Reply, Request, Said, Stop

_SHARE_OF_WINDOW = 0.85
_SHARE_OF_PRICE_STEP = 0.9
_RECENT_CHARACTERS = 8000
_LONGEST_ENTRY = 3000
_LEAST_CHARACTERS = 500
_TRIES_WITHOUT_TOOLS = 2
_GROWTH_BEFORE_ASKING_AGAIN = 1.05


def is_due(thread: Thread, spec: ModelSpec) -> bool:
    limit = _SHARE_OF_WINDOW * (spec.context_window - spec.max_output)
    if spec.prices and (step := spec.prices.first_step):
        limit = min(limit, _SHARE_OF_PRICE_STEP * step)
    limit = max(limit, _GROWTH_BEFORE_ASKING_AGAIN * thread.bound_without_notes)
    # After a single exchange there is nothing to gain, and a small window would never get past its first step.
    return thread.input_bound > limit and sum(isinstance(entry, Reply) for entry in thread.entries) > 1


async def compact(thread: Thread, meter: Meter, prompts: dict[str, str], *, overflowed: bool = False) -> None:
    """Replace the conversation by the model's notes. Without usable notes it stays as it is, for as long as it fits.

    The first request is the conversation itself, which is in the provider's cache. If that does not fit or brings no
    notes, the model is shown the conversation as text, with no tools to call.
    """
    if overflowed and len(thread.entries) == 1:
        if len(thread.summary) < _LONGEST_ENTRY // 4:
            raise Ended(Outcome.CONTEXT_OVERFLOW, "Even the task alone does not fit in the model's context window.")
        thread.record("compacted", {}, {"context": cut(thread.summary, len(thread.summary) // 2).encode()})
        return
    ask, window = Said(prompts["compact"]), meter.spec.context_window
    recent = transcript(thread.entries[1:], min(_RECENT_CHARACTERS, window // 8))

    def context(reply: Reply) -> dict[str, bytes]:
        if not _are_usable_notes(reply):
            return {}
        return {"context": prompts["compacted"].format(summary=reply.text.strip(), recent=recent).encode()}

    async def gives_notes(request: Request, bound: int) -> bool | None:
        """None if the request does not fit in the context window."""
        try:
            answer = await meter.call(Call(request, bound, {"thread": thread.name, "purpose": "compaction"}, context))
        except ProviderFault as fault:
            if fault.kind is not Fault.OVERFLOW:
                raise
            return None
        thread.hear(answer)
        return "context" in answer.blobs

    if not overflowed and await gives_notes(thread.request([*thread.entries, ask]), thread.input_bound + bound_of(ask)):
        return
    size, tries = min(window, sum(map(bound_of, thread.entries[1:]))) // 2, _TRIES_WITHOUT_TOOLS
    while tries:
        text = "\n\n".join(
            [
                thread.task,
                cut(thread.summary, max(size, _LONGEST_ENTRY)),
                transcript(thread.entries[1:], size),
                ask.text,
            ]
        )
        request = replace(thread.request([Said(text)]), tools=())
        if found := await gives_notes(request, fresh_bound(request)):
            return
        if found is None and size > _LEAST_CHARACTERS:
            size //= 2
        else:
            tries -= 1
    if overflowed:
        raise Ended(
            Outcome.CONTEXT_OVERFLOW, "The conversation no longer fits, and no notes could be had to replace it."
        )


def _are_usable_notes(reply: Reply) -> bool:
    """A few words beside a tool call only announce that call."""
    least = _LEAST_CHARACTERS if reply.calls else 1
    return reply.stop in (Stop.END, Stop.LENGTH) and len(reply.text.strip()) >= least


def transcript(entries: Sequence[Entry], size: int) -> str:
    """The last entries as plain text of about `size` characters."""
    parts: list[str] = []
    for entry in reversed(entries):
        if isinstance(entry, Reply):
            calls = [f"You called {call.name} with {call.arguments}" for call in entry.calls]
            text = "\n".join([f"You said: {entry.text}"] * bool(entry.text) + calls)
        else:
            text = f"{'You were told' if isinstance(entry, Said) else 'Result'}: {entry.text}"
        parts.append(cut(text, min(size, _LONGEST_ENTRY)))
        if (size := size - len(parts[-1]) - 1) < 100:
            break
    return "\n".join(reversed(parts))
