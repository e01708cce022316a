"""Replacing a long conversation by a summary. The call is metered like any other, and the ledger keeps everything."""

from collections.abc import Sequence

from harness.agent.shell import cut
from harness.agent.thread import Thread, bound_of, fresh_bound
from harness.budget import Call, Ended, Meter
from harness.ledger import Outcome
from harness.models import Entry, Fault, ModelSpec, ProviderFault, Reply, Said

_SHARE_OF_WINDOW = 0.85
_SHARE_OF_PRICE_STEP = 0.9
_RECENT_CHARACTERS = 8000
_LONGEST_ENTRY = 3000


def is_due(thread: Thread, spec: ModelSpec) -> bool:
    limit = _SHARE_OF_WINDOW * (spec.context_window - spec.max_output)
    if spec.prices and (step := spec.prices.first_step):
        limit = min(limit, _SHARE_OF_PRICE_STEP * step)
    # After a single exchange there is nothing to gain, and a small window would never get past its first step.
    return thread.input_bound > limit and sum(isinstance(entry, Reply) for entry in thread.entries) > 1


async def compact(thread: Thread, meter: Meter, prompts: dict[str, str], *, overflowed: bool = False) -> None:
    """Ask for a summary of all of the conversation or, if that does not fit, of its end. Failing both, cut."""
    if overflowed and len(thread.entries) == 1:
        if len(thread.summary) < _LONGEST_ENTRY // 4:
            raise Ended(Outcome.CONTEXT_OVERFLOW, "Even the task alone does not fit in the model's context window.")
        thread.record("compacted", {}, {"context": cut(thread.summary, len(thread.summary) // 2).encode()})
        return
    ask, window = Said(prompts["compact"]), meter.spec.context_window
    recent = transcript(thread.entries[1:], min(_RECENT_CHARACTERS, window // 8))

    def context(summary: str) -> dict[str, bytes]:
        kept = summary.strip() or cut(thread.summary, window // 4) or "(none)"
        return {"context": prompts["compacted"].format(summary=kept, recent=recent).encode()}

    tail = transcript(thread.entries[1:], min(window, sum(map(bound_of, thread.entries[1:]))) // 2)
    shortened = thread.request([Said(f"{thread.task}\n\n{thread.summary}\n\n{tail}\n\n{ask.text}")])
    tries = [(thread.request([*thread.entries, ask]), thread.input_bound + bound_of(ask))] * (not overflowed)
    for request, bound in [*tries, (shortened, fresh_bound(shortened))]:
        labels = {"thread": thread.name, "purpose": "compaction"}
        try:
            thread.hear(await meter.call(Call(request, bound, labels, lambda reply: context(reply.text))))
            return
        except ProviderFault as fault:
            if fault.kind is not Fault.OVERFLOW:
                raise
    thread.record("compacted", {}, context(""))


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
