"""The one rule for what is hidden.

A problem is hidden if its split is named `hidden`, `private` or the like. Its statement, and all text of its attempts,
stay in the ledger. Every problem's private fields stay there too. An attempt is secret if its problem is hidden or has
a stored answer. Its blobs are salted, and its events show only the fields listed here, since every event goes into a
bundle.
"""

import re
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from secrets import token_hex

from harness.files import JsonObject, canonical
from harness.records.attempt_events import Checked, Facts
from harness.records.campaign_events import ProblemCorrection
from harness.records.events import Body, Event
from harness.records.outcomes import Verdict
from harness.records.problem import Problem, ProblemSet
from harness.records.registration import Registration
from harness.records.rows import Campaign, Row

HIDDEN = "hidden"
WITHHELD = "withheld"
"""The name of the blob that holds a secret event's other fields."""
UNSHOWN_FLAG = "see its transcript."

_SECRET_SPLITS = (HIDDEN, "private", "secret", "heldout", "holdout", "withheld", "confidential")
_SECRET_SPLIT_WORDS = ("hide", "priv")
_LONGEST_FLAG = 1000
_UNGUESSABLE_BYTES = 256
_NEVER_EXPORTED = ("private", "hidden", "members", "start", "meanings", WITHHELD)

_MONEY = {
    "usd",
    "call",
    "model",
    "input_bound",
    "max_output",
    "lowered_by_the_campaign",
    "usage",
    "tokens",
    "overrun",
    "fault",
}
_PRICING = {"long_cache", "helper_model"}
_PERSISTENCE = {"gave_up", "give_ups"}
_CONVERSATION = {
    "thread",
    "worker",
    "purpose",
    "version",
    "provider",
    "sampling",
    "tools",
    "is_error",
    "lost",
    "busy",
}
_SNAPSHOTS = {"stored", "unsaved"}
_VERDICTS = {"verdict", "reason", "final", "verified", "correct", "symbolic", "numeric"}
_ENDINGS = {
    "outcome",
    "kernels",
    "submissions",
    "reasons",
    "lemmas",
    "flag",
    "disrupted",
    "cause",
    "in_batch",
}
_TIMES = {"wall_seconds", "working_seconds", "checker_seconds", "seconds"}
_RUNNERS = {"harness", "is_fault", "grace", "batch", "attempt", "id"}
_SHOWN = (
    _MONEY
    | _PRICING
    | _PERSISTENCE
    | _CONVERSATION
    | _SNAPSHOTS
    | _VERDICTS
    | _ENDINGS
    | _TIMES
    | _RUNNERS
)


@lru_cache(1024)
def is_hidden_split(name: str) -> bool:
    """Return whether a split's name says that it is secret, in any case, with any punctuation or with a small typo."""
    words = re.findall(r"[a-z]+", name.lower())
    if any(secret in "".join(words) for secret in _SECRET_SPLITS):
        return True
    return any(
        word in _SECRET_SPLIT_WORDS or get_close_matches(word, _SECRET_SPLITS, cutoff=0.8)
        for word in words
    )


def is_hidden(problem: Problem) -> bool:
    return is_hidden_split(problem.split)


def has_stored_answer(problem: Problem) -> bool:
    return "answer" in problem.private


def is_secret(problem: Problem) -> bool:
    """Return whether the record of an attempt at it could give away a hidden statement or a stored answer."""
    return is_hidden(problem) or has_stored_answer(problem)


def shown(problems: Iterable[Problem]) -> list[Problem]:
    """Return the problems that anyone may see, without their private fields."""
    return [
        problem.model_copy(update={"private": {}}) for problem in problems if not is_hidden(problem)
    ]


def shown_fields(data: JsonObject) -> JsonObject:
    """Return the fields that a secret event is stored with."""
    return {name: value for name, value in data.items() if name in _SHOWN}


def shown_flag(problem: Problem, reason: str) -> str:
    """A model's doubt about a statement goes into reports, and could quote that statement or give its answer."""
    if is_secret(problem):
        return UNSHOWN_FLAG
    return reason[:_LONGEST_FLAG]


def publishable_members(problems: ProblemSet) -> JsonObject:
    """Return what a set's hash covers, with random values for the hashes from which a secret could be guessed.

    The private fields of all problems share one hash, so a guess has to get all of them right at once. That is out of
    reach unless they say little, which shows in how small they pack.
    """
    hidden = {problem.id for problem in problems.problems if is_hidden(problem)}
    private = [problem.private for problem in problems.problems if problem.private]
    is_guessable = private and len(zlib.compress(canonical(private))) < _UNGUESSABLE_BYTES
    if not hidden and not is_guessable:
        return problems.members
    blinded = {
        part: {
            name: token_hex(32) if name in hidden else real
            for name, real in problems.members[part].items()
        }
        for part in ("problems", "retired")
    }
    return problems.members | blinded | {"private": token_hex(32)}


def hidden_attempts(registration: Registration, problems: Mapping[str, str]) -> set[str]:
    """Return the attempts whose problem is hidden, given each attempt's problem."""
    return {
        attempt
        for attempt, problem in problems.items()
        if problem not in registration.public_problems
    }


def is_exported(
    event: Event[Body], blob: str, hidden: Collection[str], *, transcripts: bool
) -> bool:
    """Return whether a bundle holds this blob of the event. `hidden` lists the attempts on hidden problems."""
    if blob in _NEVER_EXPORTED or event.data.get("attempt", event.chain) in hidden:
        return False
    if transcripts or "/" not in event.chain:
        return True
    return isinstance(event.body, Checked) and event.body.verdict is not Verdict.REJECTED


def aliases_of(registration: Registration) -> dict[str, str]:
    """Return what the server calls each of a set's problems that the campaign does not show."""
    # An earlier release registered a split such as `private` among the public problems.
    public = {
        name for name, problem in registration.public_problems.items() if not is_hidden(problem)
    }
    unshown = [name for name in registration.settings.set.problems if name not in public]
    return {name: f"hidden {number}" for number, name in enumerate(unshown, start=1)}


def masked(campaign: Campaign) -> Campaign:
    """Return the campaign as the server shows it: a hidden problem keeps its place in figures, and loses its name."""
    return _masked(campaign, aliases_of(campaign.registration))


def _masked(campaign: Campaign, aliases: dict[str, str]) -> Campaign:
    def mask_row(row: Row) -> Row:
        if row.problem not in aliases:
            return row
        return replace(
            row, problem=aliases[row.problem], facts=row.facts | Facts(message="", flag="")
        )

    def mask_event(event: Event[Body]) -> Event[Body]:
        if isinstance(event.body, ProblemCorrection) and event.body.problem in aliases:
            return replace(event, data=event.data | {"problem": aliases[event.body.problem]})
        return event

    registration = replace(
        campaign.registration, events=list(map(mask_event, campaign.registration.events))
    )
    return replace(
        campaign,
        registration=registration,
        rows=list(map(mask_row, campaign.rows)),
        aliases=aliases,
        amendments=[_masked(amendment, aliases) for amendment in campaign.amendments],
        reviews={aliases.get(name, name): each for name, each in campaign.reviews.items()},
    )
