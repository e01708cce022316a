"""Whether two structured answers mean the same."""

import re
from contextlib import suppress

from mpmath import mp

from harness.grading import trees
from harness.grading.forms import objection_to
from harness.grading.notation import read_stored
from harness.grading.numbers import ungrouped
from harness.grading.numeric import same_values, spots
from harness.grading.regions import FLIPPED, Piece, region_of
from harness.grading.sides import can_be_left_out, is_in, names_differ
from harness.grading.solution_lists import SolutionLists, assigned_in, named_value
from harness.grading.structures import (
    Bracketed,
    Formula,
    Listed,
    Matrix,
    Relation,
    Structure,
    Words,
    spelling,
    structure_of,
)
from harness.grading.tokens import REMAINDER
from harness.grading.trees import Node, Unreadable, symbols
from harness.grading.units import conversions, split_unit
from harness.grading.values import Evaluation, NoValue
from harness.grading.verdicts import (
    Verdict,
    all_of,
    any_of,
    in_any_order,
    in_order,
    undecided_if_true,
)

_HAS_A_REMARK = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{3,} [a-z]{3,}")
_ASKS_FOR_AN_EQUATION = re.compile(r"\bequations? (?:of|for)\b", re.I)
_ASKS_FOR_A_PAIR = re.compile(r"\b(?:the point|pairs?|coordinates|vector)\b", re.I)
_APPLIES_A_FUNCTION = re.compile(r"(?<![a-zA-Z\\])[fgh]\s*\(")
_OPPOSITES = ({"yes", "no"}, {"true", "false"}, {"odd", "even"})


class Comparison:
    def __init__(self, question: str, tolerance: float = 0) -> None:
        self._question = question
        self._tolerance = tolerance

    def verdict(self, key: Structure, answer: Structure) -> Verdict:
        """Compare whole answers. One that differs is wrong only if all of it was understood."""
        found = self.same(key, answer)
        if found is False and not _is_understood(answer) and _is_understood(key):
            return None
        return found

    def same(self, key: Structure, answer: Structure) -> Verdict:
        try:
            return key == answer or self._same(key, answer)
        except (Unreadable, NoValue):
            return None

    def _same(self, key: Structure, answer: Structure) -> Verdict:
        if isinstance(key, Words) or isinstance(answer, Words):
            return _same_words(named_value(key)[1], named_value(answer)[1])
        if _is_a_region(key) or _is_a_region(answer):
            return self._same_regions(key, answer)
        if (
            isinstance(key, Listed)
            or isinstance(answer, Listed)
            or assigned_in(key)
            or assigned_in(answer)
        ):
            return SolutionLists(self._question, self.same).same(key, answer)
        if isinstance(key, Relation) or isinstance(answer, Relation):
            return self._same_equations(key, answer)
        match key, answer:
            case Formula(wanted), Formula(given):
                return self._same_formulas(wanted, given)
            case Matrix(wanted_rows), Matrix(given_rows):
                return in_order(wanted_rows, given_rows, lambda a, b: in_order(a, b, self.same))
            case (Matrix(rows), Bracketed(items, "()" | "[]")) | (
                Bracketed(items, "()" | "[]"),
                Matrix(rows),
            ):
                is_a_vector = len(rows) == 1 or all(len(row) == 1 for row in rows)
                return is_a_vector and in_order(
                    [each for row in rows for each in row], items, self.same
                )
            case Bracketed((Formula(a), Formula(b)), "::"), Bracketed(
                (Formula(c), Formula(d)), "::"
            ):
                # A ratio that is not in the stored terms may be what the question asked to simplify, or a time of day.
                if in_order(key.items, answer.items, self.same):
                    return True
                return undecided_if_true(self._same_formulas(f"({a})*({d})", f"({b})*({c})"))
            case Bracketed(), Bracketed():
                is_alike = key.brackets == answer.brackets or (
                    len(key.items) > 2 and {key.brackets, answer.brackets} == {"()", "[]"}
                )
                return is_alike and in_order(key.items, answer.items, self.same)
        if any(isinstance(each, Formula) and _is_unread(each) for each in (key, answer)):
            return None
        return False

    def _same_formulas(self, wanted: str, given: str) -> Verdict:
        if spelling(wanted) == spelling(given):
            return True
        (wanted, its_unit), (given, unit) = split_unit(wanted), split_unit(given)
        key = _read(wanted)
        answer = _read(given)
        same = any_of(
            self._same_nodes(key, trees.multiply(answer, each))
            for each in conversions(unit, its_unit)
        )
        if same and (objection := objection_to(answer, key, self._question)):
            return objection.correct
        return same

    def _same_nodes(self, key: Node, answer: Node) -> Verdict:
        if self._tolerance and not symbols(key) | symbols(answer):
            wanted, given = (Evaluation().value(node, {}) for node in (key, answer))
            return bool(
                wanted == given
                or abs(wanted - given) <= self._tolerance * (abs(wanted) or 1) < mp.inf
            )
        return same_values(key, answer)

    # Equations and inequalities

    def _same_equations(self, key: Structure, answer: Structure) -> Verdict:
        (name, value), (its_name, its_value) = named_value(key), named_value(answer)
        if isinstance(key, Relation) and isinstance(answer, Relation):
            if name and its_name and not names_differ(name, its_name):
                return self.same(value, its_value)
            if name and isinstance(value, Formula) and not symbols(_read(value.text)):
                return None  # It is not solved for that unknown.
            return self._same_relations(key, answer)
        if isinstance(answer, Relation):
            if not can_be_left_out(answer.sides[0], answer.sides[-1], self._question):
                return None
            return self.same(key, structure_of(answer.sides[-1]))
        return (
            bool(name)
            and not _ASKS_FOR_AN_EQUATION.search(self._question)
            and self.same(value, answer)
        )

    def _same_relations(self, key: Relation, answer: Relation) -> Verdict:
        """Compare two equations or inequalities, which are the same if one is a multiple of the other.

        If neither is, they may still mean the same, so that is undecided. Multiples whose signs disagree are different.
        """
        if len(key.signs) != len(answer.signs):
            return None
        if is_in(self._question, f"{answer.sides[0]} {answer.signs[0]} {answer.sides[1]}"):
            return None  # It repeats the question.
        return any_of(
            in_order(_links(key), links, _same_links)
            for links in (_links(answer), _links(answer)[::-1])
        )

    def _same_regions(self, key: Structure, answer: Structure) -> Verdict:
        if (
            isinstance(key, Bracketed)
            and key.brackets == "()"
            and _ASKS_FOR_A_PAIR.search(self._question)
        ):
            return None
        with suppress(Unreadable):
            (names, wanted), (its_names, given) = region_of(key), region_of(answer)
            if not (names and its_names and names != its_names):
                return in_order(wanted, given, self._same_pieces)
        if (
            isinstance(key, Relation)
            and isinstance(answer, Relation)
            and "∈" not in key.signs + answer.signs
        ):
            return self._same_relations(key, answer)
        if (
            isinstance(key, Listed)
            and isinstance(answer, Listed)
            and key.joined_by == answer.joined_by != "∖"
        ):
            return in_any_order(key.items, answer.items, self.same) or None
        return None

    def _same_pieces(self, wanted: Piece, given: Piece) -> Verdict:
        ends = zip(wanted, given, strict=True)
        return all_of(a.is_closed == b.is_closed and self._same_nodes(a.at, b.at) for a, b in ends)


def _read(text: str) -> Node:
    if REMAINDER.search(text) or _APPLIES_A_FUNCTION.search(text):
        raise Unreadable("it has a remainder or an unknown function")
    return read_stored(ungrouped(text).strip())


def _is_unread(formula: Formula) -> bool:
    with suppress(Unreadable):
        return not _read(formula.text)
    return True


def _is_understood(structure: Structure) -> bool:
    """Return whether every part of an answer could be read.

    Words that stand alone are an answer. Among formulas they are a remark, such as "and its permutations".
    """
    if isinstance(structure, Bracketed) and any(
        isinstance(each, Listed) for each in structure.items
    ):
        return False  # In `(±1, ±2)` the signs may or may not go together.
    if isinstance(structure, Listed | Bracketed):
        return all(not isinstance(each, Words) and _is_understood(each) for each in structure.items)
    if isinstance(structure, Relation):
        return _is_understood(structure_of(structure.sides[-1]))
    if isinstance(structure, Formula):
        with suppress(Unreadable):
            return not _HAS_A_REMARK.search(structure.text) and bool(
                _read(split_unit(structure.text)[0])
            )
        return False
    return True


def _same_words(key: Structure, answer: Structure) -> Verdict:
    texts = [each.text if isinstance(each, Words | Formula) else "" for each in (key, answer)]
    wanted, given = (re.sub(r"^(?:the|an?) ", "", text.lower()) for text in texts)
    if wanted == given:
        return bool(wanted)
    if len(wanted) == len(given) == 1 or {wanted, given} in _OPPOSITES:
        return False
    return None


def _is_a_region(structure: Structure) -> bool:
    if isinstance(structure, Listed):
        return structure.joined_by in "∪∖" or any(
            _is_a_region(each) for each in structure.items if not isinstance(each, Bracketed)
        )
    if isinstance(structure, Relation) and structure.signs == ("∈",):
        where = structure_of(structure.sides[1])
        return not (isinstance(where, Listed) and where.joined_by == "{}")
    return isinstance(structure, Relation) and set(structure.signs) != {"="}


def _links(relation: Relation) -> list[tuple[Node, str]]:
    """Return each link of a chain as a formula and how it compares with zero."""
    sides = list(map(_read, relation.sides))
    return [
        (trees.add(a, trees.negate(b)), sign)
        for a, b, sign in zip(sides, sides[1:], relation.signs, strict=False)
    ]


def _same_links(key: tuple[Node, str], answer: tuple[Node, str]) -> Verdict:
    """Compare two links. They match if one formula is a constant multiple of the other and their signs agree.

    The factor is measured at one sample point. A negative factor flips the sign of an inequality.
    """
    (wanted, sign), (given, its_sign) = key, answer
    spot = {
        name: trees.number(value)
        for name, value in next(spots(symbols(wanted) | symbols(given))).items()
    }
    here = trees.substitute(wanted, spot)
    there = trees.substitute(given, spot)
    if not spot or same_values(trees.multiply(here, there), trees.number(0)) is not False:
        return None
    if not same_values(trees.multiply(wanted, there), trees.multiply(given, here)):
        return None
    return sign == (
        its_sign
        if mp.re(Evaluation().value(trees.multiply(here, there), {})) > 0
        else FLIPPED[its_sign]
    )
