"""Joining the verdicts on the parts of an answer. None means that it cannot be told, and is never a pass."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Verdict = bool | None
T = TypeVar("T")


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    if False in found:
        return False
    return None if None in found else True


def any_of(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    if True in found:
        return True
    return None if None in found else False


def undecided_if_true(verdict: Verdict) -> Verdict:
    """Weaken a comparison that can show an answer to be wrong, but is not enough to show that it is right."""
    return None if verdict else verdict


def in_order(wanted: Sequence[T], given: Sequence[T], same: Callable[[T, T], Verdict]) -> Verdict:
    return len(wanted) == len(given) and all_of(map(same, wanted, given))


def in_any_order(
    wanted: Sequence[T], given: Sequence[T], same: Callable[[T, T], Verdict]
) -> Verdict:
    if len(wanted) != len(given):
        return False
    unmatched = list(given)
    verdict: Verdict = True
    for each in wanted:
        may_match = False
        for at, other in enumerate(unmatched):
            found = same(each, other)
            if found:
                del unmatched[at]
                break
            if found is None:
                may_match = True
        else:
            if not may_match:
                return False
            verdict = None
    return verdict
