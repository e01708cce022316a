"""What a new campaign's statements mean, and those of earlier campaigns that were stored without that."""

from collections.abc import Iterator

from harness.inputs.quantities import show_count
from harness.interfaces.track import KnowsMeanings, OpenTrack
from harness.ledger import Ledger
from harness.progress import announce
from harness.records.registration import Meanings, Registration
from harness.runner.plan import Plan


async def find_meanings(ledger: Ledger, plan: Plan, track: OpenTrack) -> Meanings:
    """Return the meanings that the plan's registration should hold."""
    if not isinstance(track, KnowsMeanings):
        return {}
    registrations = ledger.registrations()
    known = _read_over(track.fingerprint().get("environment"), registrations)
    own = {problem.digest: problem for problem in plan.problems.problems}
    earlier = {
        problem.digest: problem
        for each in _stored_without_meanings(registrations, plan)
        for problem in each.all_problems()
    }
    unread = {key: problem for key, problem in (earlier | own).items() if key not in known}
    count = len(unread.keys() - own.keys())
    if count:
        announce(
            f"Reading {show_count(count, 'statement')} of earlier campaigns, once, to see which recur."
        )
    found = dict(zip(unread, await track.meanings_of(list(unread.values())), strict=True))
    return found | {key: known[key] for key in own if key in known}


def _read_over(environment: object, registrations: list[Registration]) -> Meanings:
    """Return the meanings that campaigns have found over this environment. Another could give other ones."""
    return {
        problem: hashes
        for each in registrations
        if each.settings.fingerprint.get("environment") == environment
        for problem, hashes in each.meanings.items()
    }


def _stored_without_meanings(
    registrations: list[Registration], plan: Plan
) -> Iterator[Registration]:
    """A report names only the other campaigns of the same model, so the rest are not worth compiling."""
    models = {word for model in plan.models for word in (model.model, model.name)}
    for each in registrations:
        settings = each.settings
        shares_a_model = any(models & {model.model, model.name} for model in settings.models)
        is_alike = settings.set.track == plan.problems.track and shares_a_model
        if is_alike and not each.registered.meanings:
            yield each
