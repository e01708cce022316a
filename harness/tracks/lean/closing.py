"""What a failed attempt still tells: its own summary, and the lemmas that the kernel confirms it proved."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from harness.agent import compaction
from harness.agent.attempt import Attempt
from harness.agent.thread import KINDS, MAIN, Thread
from harness.budget import Call, Cause, Ended, Paused
from harness.checker import Challenge, Checker
from harness.checker.lemmas import confirmed_lemmas
from harness.lean.source import Sources
from harness.models import ProviderFault, Reply
from harness.tracks.answers import answer_of, record_answer

_THREAD = "summary"
_SECONDS_FOR_A_SUMMARY = 900
_RECENT_CHARACTERS = 20_000


async def close(
    attempt: Attempt, checker: Checker, challenge: Challenge, sources: Sources | None
) -> dict[str, int | None]:
    """Facts for the report: none if the model never replied, or else a count of lemmas, which is None at a limit."""
    history = [event for event in attempt.ledger.events(attempt.id, KINDS) if "thread" in event.data]
    main, own = (Thread(attempt, name, [e for e in history if e.data["thread"] == name]) for name in (MAIN, _THREAD))
    if not (main.last_reply or main.summary):
        return {}
    async with attempt.clocks.queue_for(checker.slots):
        with attempt.clocks.checking():
            lemmas = await confirmed_lemmas(checker, challenge, sources) if sources else []
    if not answer_of(attempt.ledger, attempt.id):
        if attempt.budget.summary_usd and not own.last_reply:
            await _ask_for_a_summary(attempt, main, own, lemmas or [])
        said = [
            entry.text for entry in [*main.entries, *own.entries] if isinstance(entry, Reply) and entry.text.strip()
        ]
        listed = "(Checking them met a limit.)" if lemmas is None else "\n\n".join(lemmas)
        record_answer(attempt, own if own.last_reply else main, [main.summary, *said][-1], lemmas=listed)
    return {"lemmas": None if lemmas is None else len(lemmas)}


async def _ask_for_a_summary(attempt: Attempt, main: Thread, own: Thread, lemmas: Sequence[str]) -> None:
    """If the call cannot be had, the attempt's last words stand in. It is over, so nothing pauses it but a halt."""
    assert attempt.meter
    if not own.entries:
        recent = compaction.transcript(main.entries[1:], min(_RECENT_CHARACTERS, attempt.model.context_window // 4))
        fields = {
            "task": main.task,
            "notes": main.summary,
            "recent": recent,
            "lemmas": "\n".join(lemmas)[:8000] or "none",
        }
        own.open("", attempt.prompts["summary"].format(**fields), [])
    call = Call(own.request(), own.input_bound, {"thread": _THREAD, "purpose": "summary"}, is_closing=True)
    with suppress(ProviderFault, TimeoutError):
        try:
            async with asyncio.timeout(_SECONDS_FOR_A_SUMMARY):
                own.hear(await attempt.meter.call(call))
        except Ended:
            attempt.meter.check_overrun()
        except Paused as pause:
            if pause.cause in (Cause.HALT, Cause.STOPPED):
                raise
