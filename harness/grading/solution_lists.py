"""Comparing answers that list solutions, or that give values for several unknowns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.grading.sides import is_a_name, names_differ
from harness.grading.structures import (
    Bracketed,
    Formula,
    Listed,
    Relation,
    Structure,
    Words,
    spelling,
    structure_of,
)
from harness.grading.trees import Unreadable
from harness.grading.verdicts import (
    Verdict,
    all_of,
    in_any_order,
    in_order,
    undecided_if_true,
)

_ASKS_FOR_AN_ORDER = re.compile(
    r"\b(?:in (?:\w+ )?order|ordered|(?:from \w+est|least) to)\b"
    r"|\b(?:find|compute|determine|give|list|what)\b(?:(?!\.\s).)*\brespectively\b",
    re.I,
)


@dataclass(frozen=True)
class _Assigned:
    """Values for several unknowns, as in `x = 1, y = 2` or `(x, y) = (1, 2)`."""

    names: tuple[str, ...]
    values: tuple[Structure, ...]


def named_value(structure: Structure) -> tuple[str, Structure]:
    """Return the name and the value of `x = 1`. Anything else is its own value, with no name."""
    if isinstance(structure, Relation) and set(structure.signs) == {"="}:
        first = structure.sides[0]
        last = structure.sides[-1]
        if is_a_name(first):
            return "".join(spelling(first)), structure_of(last)
    return "", structure


class SolutionLists:
    def __init__(
        self, question: str, same_items: Callable[[Structure, Structure], Verdict]
    ) -> None:
        self._question = question
        self._same_items = same_items

    def same(self, key: Structure, answer: Structure) -> Verdict:
        (names, wanted), (its_names, given) = _solutions(key), _solutions(answer)
        if any(names_differ(one, other) for one in names for other in its_names):
            return None
        if len(wanted) == 1 and isinstance(answer, Listed) and answer.joined_by == "or":
            # One value may be written two ways.
            return all_of(self._same_solution(wanted[0], each) for each in given)
        is_a_bare_list = isinstance(answer, Listed) and answer.joined_by == "," and not its_names
        if (
            len(wanted) == 1
            and is_a_bare_list
            and not any(isinstance(each, Bracketed | _Assigned) for each in given)
        ):
            only = wanted[0]
            if isinstance(only, _Assigned):
                match = in_any_order if _are_roots(only) else in_order
                return match(
                    only.values,
                    [each for each in given if not isinstance(each, _Assigned)],
                    self._same_items,
                )
            if isinstance(only, Bracketed) and len(only.items) == len(given):
                return None
        is_plain = isinstance(key, Listed) and all(
            isinstance(each, Formula | Words) for each in key.items
        )
        if (
            is_plain
            and len(given) == 1
            and isinstance(given[0], _Assigned)
            and _are_roots(given[0])
        ):
            given = list(given[0].values)
        if is_plain and len(given) == 1 and isinstance(given[0], _Assigned):
            return self._same_as_a_bare_list(wanted, given[0])
        if is_plain and len({each.sides[0] for each in given if isinstance(each, Relation)}) > 1:
            return None  # The answer says which value is which, and the key does not.
        if is_plain and _ASKS_FOR_AN_ORDER.search(self._question):
            return in_order(wanted, given, self._same_solution)
        return in_any_order(wanted, given, self._same_solution)

    def _same_as_a_bare_list(
        self, wanted: Sequence[Structure | _Assigned], answer: _Assigned
    ) -> Verdict:
        """The right values in another order are undecided, because the key does not say which value is which."""
        given = self._as_a_tuple(answer).items
        if in_order(wanted, given, self._same_solution):
            return True
        return undecided_if_true(in_any_order(wanted, given, self._same_solution))

    def _as_a_tuple(self, assigned: _Assigned) -> Bracketed:
        """Letters go in the order of a tuple in the question, or else of the alphabet. Other names stay as written."""
        values = dict(zip(assigned.names, assigned.values, strict=True))
        tuples = (
            re.findall(r"[^,\s]+", each) for each in re.findall(r"\(([^()]*)\)", self._question)
        )
        order = next((names for names in tuples if sorted(names) == sorted(values)), None)
        if order is None:
            if all(re.fullmatch(r"[a-zA-Z](?:_\d)?", name) for name in values):
                order = sorted(values)
            else:
                order = list(values)
        return Bracketed(tuple(values[name] for name in order), "()")

    def _same_solution(self, key: Structure | _Assigned, answer: Structure | _Assigned) -> Verdict:
        if isinstance(key, _Assigned) and isinstance(answer, _Assigned):
            given = dict(zip(answer.names, answer.values, strict=True))
            if given.keys() != set(key.names):
                if len(given) == len(key.names):
                    return None
                return False
            return in_order(key.values, [given[name] for name in key.names], self._same_items)
        key, answer = (
            self._as_a_tuple(each) if isinstance(each, _Assigned) else each
            for each in (key, answer)
        )
        return self._same_items(key, answer)


def _are_roots(assigned: _Assigned) -> bool:
    return all(
        re.fullmatch(rf"{re.escape(assigned.names[0][0])}_\d", name) for name in assigned.names
    )


def assigned_in(structure: Structure) -> _Assigned | None:
    if isinstance(structure, Relation) and structure.signs == ("=",):
        left, right = map(structure_of, structure.sides)
        if (
            isinstance(left, Bracketed)
            and isinstance(right, Bracketed)
            and left.brackets == right.brackets == "()"
        ):
            texts = [
                each.text
                for each in left.items
                if isinstance(each, Formula) and is_a_name(each.text)
            ]
            names = tuple("".join(spelling(text)) for text in texts)
            if len(names) == len(left.items) == len(right.items):
                return _Assigned(names, right.items)
            return None
    if isinstance(structure, Listed) and structure.joined_by == ",":
        if structure.items:
            names, values = zip(*map(named_value, structure.items), strict=True)
        else:
            names, values = ((), ())
        if all(names) and len(set(names)) == len(names) > 1:
            return _Assigned(names, values)
    return None


def _solutions(structure: Structure) -> tuple[set[str], list[Structure | _Assigned]]:
    """Return the name that the solutions are given for, if any, and each solution."""
    assigned = assigned_in(structure)
    if assigned:
        return set(), [assigned]
    if isinstance(structure, Relation) and structure.signs == ("∈",):
        if not is_a_name(structure.sides[0]):
            raise Unreadable("it gives the values of a formula, not of an unknown")
        return {structure.sides[0]}, _solutions(structure_of(structure.sides[1]))[1]
    name, value = named_value(structure)
    if not isinstance(value, Listed):
        return {name} - {""}, [value]
    named = [
        ("", assigned) if (assigned := assigned_in(each)) else named_value(each)
        for each in value.items
    ]
    names = {name, *(each for each, _ in named)} - {""}
    if any(names_differ(one, other) for one in names for other in names):
        raise Unreadable("it is not clear which values go together")
    return names, [each for _, each in named]
