"""Going on after a refusal.

A provider's filter can decline harmless mathematics, and it then declines every request that still holds the same
turn. So each refusal in a row takes more out of the conversation: the last step, then all but the notes, then those.
"""

from collections.abc import Awaitable, Callable, Sequence

from harness.agents.failures import wait_out_refusals
from harness.agents.thread import Thread
from harness.interfaces.attempt import AttemptHandle
from harness.interfaces.messages import Entry, Reply, Stop, UserMessage


def stands_at_one(thread: Thread) -> bool:
    last = thread.entries[-1]
    return isinstance(last, Reply) and last.stop is Stop.REFUSAL


async def recover(
    thread: Thread, attempt: AttemptHandle, kept: Callable[[], Awaitable[str]]
) -> None:
    """Take what was refused out of the conversation. `kept` gives the notes that outlive a compaction."""
    refusals = thread.refusals + 1
    step = _last_step(thread.entries)
    if step is None and thread.summary:
        step = 1  # Only a compaction came before, and its notes stay.
    if refusals == 1 and step is not None:
        removed = thread.entries[step:]
        told = [each.text for each in removed if isinstance(each, UserMessage)]
        hints_and_reports = [text for text in told if text not in attempt.prompts.values()]
        text = "\n\n".join([attempt.prompts["taken_back"], *hints_and_reports])
        thread.take_back(len(removed), text, refusals=refusals)
        return
    parts = [attempt.prompts["started_afresh"]]
    if refusals <= 2:
        parts.append(await kept())
    thread.replace_by("\n\n".join(filter(None, parts)), refusals=refusals)
    await wait_out_refusals(attempt.clocks, refusals)


def _last_step(entries: Sequence[Entry]) -> int | None:
    """Return the place of the last reply that was no refusal, if there is one."""
    places = [
        place
        for place, entry in enumerate(entries)
        if isinstance(entry, Reply) and entry.stop is not Stop.REFUSAL
    ]
    return max(places, default=None)
