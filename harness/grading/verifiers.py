"""The ways of verifying an answer. All of this runs in a worker."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from typing import Any

from mpmath import mp

from harness.grading import trees
from harness.grading.choices import named_choice, stored_choice
from harness.grading.comparing import Comparison
from harness.grading.conditions import condition_after, without_its_condition
from harness.grading.extraction import (
    Several,
    final_formula,
    final_structure,
    marked_answer,
    visible_part,
)
from harness.grading.flaws import says_ill_posed
from harness.grading.forms import objection_to
from harness.grading.latex import is_letter, read_tokens
from harness.grading.notation import read_stored
from harness.grading.numbers import final_numbers, ungrouped
from harness.grading.numeric import is_rounded, same_values
from harness.grading.sides import can_be_left_out, in_the_keys_variable, names_differ
from harness.grading.solution_lists import named_value
from harness.grading.structures import Formula, Relation, Structure, Words, read_structure, spelling
from harness.grading.tokens import REMAINDER, WORDS, tokenize
from harness.grading.trees import Node, Unreadable, symbols, walk
from harness.grading.units import DEGREES, conversions, split_unit, unit_of_a_number
from harness.grading.values import Evaluation, NoValue
from harness.grading.verdicts import any_of
from harness.grading.worker import at_most

Fields = dict[str, Any]
"""Those of a `Grade`."""

_SECONDS_TO_SIMPLIFY = 3
_NO_ANSWER: Fields = {"correct": False, "why": "It gives no final answer."}
_SEVERAL = "It gives more than one answer."
_UNDECIDED = "It could not be decided."
_OVER_THE_LIMITS = "It could not be decided within the limits."
_ABOUT_A_FLAW = {
    True: "",
    False: "It does not say that there is no answer.",
    None: "Its words do not settle whether it says that there is no answer.",
}
_INDEFINITE = re.compile(
    r"\\int(?![a-z])(?!\s*(?:\\limits\s*)?[_^])|∫(?![_^₀-₉])|antiderivative|indefinite integral",
    re.I,
)
_IN_WORDS = re.compile(
    r"\b(?:integral of|integrate)\b(?!.*(?:\\int|∫|\b(?:from|between|over)\b))", re.I | re.DOTALL
)
_ASKS_FOR_FIRST_TERMS = re.compile(
    r"taylor|maclaurin|laurent|asymptotic|\bexpan[ds]|\bfirst\b.{0,30}\bterms\b"
    r"|\bup to\b.{0,30}\b(?:order|degree|terms?)\b",
    re.I,
)
_RADIANS = trees.multiply(trees.number(180), trees.invert(Node("constant", name="pi")))
_PINNED = re.compile(r"\\int\s*(?:\\limits\s*)?[_^]|∫[_^₀-₉]|\b[Fyfg]\([-\d.]+\)\s*=")
_UNEVALUATED = ("antiderivative", "integral", "limit", "sum", "product", "hyper")


def verify(
    verification: str, gold: str, tolerance: float, question: str, response: str, output: str
) -> Iterator[Fields]:
    try:
        if verification == "ill_posed":
            flagged = says_ill_posed(response)
            yield {"correct": flagged, "why": _ABOUT_A_FLAW[flagged]}
        elif choice := _choice(gold, question, response):
            yield choice
        elif not isinstance(
            named_value(key := read_structure(gold))[1],
            Formula if verification == "symbolic" else Formula | Words,
        ):
            yield from _structure(gold, key, tolerance, question, response, output)
        elif verification == "symbolic":
            yield from _formula(gold, key, question, response, output)
        elif _names_something_else(key, response, output):
            yield {
                "correct": None,
                "why": "It gives the value of something other than what the stored answer names.",
            }
        else:
            yield _number(
                gold, tolerance if verification == "numeric_tolerance" else 0, question, response
            )
    except Unreadable as why:
        yield {"correct": None, "why": f"The stored answer cannot be read: {why}."}


def _choice(gold: str, question: str, response: str) -> Fields | None:
    """Return a verdict if the stored answer is an option's letter, and the response plainly names one option."""
    wanted = stored_choice(gold)
    text = wanted and (marked_answer(response) or visible_part(response))
    try:
        given = named_choice(text, question) if text else None
    except Unreadable as why:
        return {"correct": None, "why": f"Its answer cannot be read: {why}."}
    return {"correct": given == wanted, "answer": text} if given else None


def _structure(
    gold: str, key: Structure, tolerance: float, question: str, response: str, output: str
) -> Iterator[Fields]:
    yield {"correct": None, "why": _OVER_THE_LIMITS}
    try:
        text = final_structure(response, output)
        if not text:
            yield _NO_ANSWER
            return
        correct = Comparison(question, tolerance).verdict(
            key, read_structure(in_the_keys_variable(text, gold))
        )
    except (Several, Unreadable) as why:
        yield {
            "correct": None,
            "why": f"Its answer cannot be read: {str(why) or 'it has several formulas'}.",
        }
        return
    yield {
        "correct": correct,
        "numeric": correct,
        "answer": text,
        "why": _UNDECIDED if correct is None else "",
    }


def _names_something_else(key: Structure, response: str, output: str) -> bool:
    with suppress(Several, Unreadable):
        name = named_value(key)[0]
        if name and (text := final_structure(response, output)):
            return names_differ(name, named_value(read_structure(text))[0])
    return False


def _number(gold: str, tolerance: float, question: str, response: str) -> Fields:
    stored = final_numbers(f"Final answer: {gold}")
    if not stored or len(stored[1]) > 1:
        raise Unreadable("it is not one number")
    try:
        found = final_numbers(response, question)
        if found is None:
            return _NO_ANSWER
        stored_unit = unit_of_a_number(gold)
        factors = conversions(unit_of_a_number(found[0]), stored_unit)
        offers = [[trees.multiply(offer[0], factor) for factor in factors] for offer in found[1]]
        if not stored_unit:  # A percentage in mid-sentence is also a share.
            offers = [each + offer[1:] for each, offer in zip(offers, found[1], strict=True)]
        with mp.workdps(60 + len(gold) + len(found[0])):
            (wanted, *_), *given = (
                [Evaluation().value(node, {}) for node in each] for each in stored[1] + offers
            )
            allowed = (mp.mpf(str(tolerance)) * (1 + mp.mpf(10) ** -30) + mp.eps * 10**10) * (
                abs(wanted) or 1
            )
            verdicts = {any(abs(value - wanted) <= allowed for value in offer) for offer in given}
    except (Unreadable, NoValue) as why:
        return {
            "correct": None,
            "why": f"Its answer cannot be read: {str(why) or 'it has no value'}.",
        }
    correct = verdicts == {True}
    if correct and (objection := objection_to(found[1][0][0], stored[1][0][0], question, found[0])):
        return {
            "correct": objection.correct,
            "numeric": objection.correct,
            "answer": found[0],
            "why": objection.why,
        }
    return {
        "correct": correct,
        "numeric": correct,
        "answer": found[0],
        "why": _SEVERAL if len(verdicts) > 1 else "",
    }


def _formula(
    gold: str, shape: Structure, question: str, response: str, output: str
) -> Iterator[Fields]:
    def verdict(correct: bool | None, why: str = "") -> Fields:
        return {
            "correct": correct,
            "symbolic": correct,
            "numeric": correct,
            "answer": text,
            "why": why,
        }

    text = None
    yield verdict(None, _OVER_THE_LIMITS)
    try:
        text = final_formula(response, output)
        if not text:
            yield verdict(False, _NO_ANSWER["why"])
            return
        following = condition_after(text, response)
        if not following and spelling(text) == spelling(gold):
            yield verdict(True)
            return
        yield verdict(None, _OVER_THE_LIMITS)
        stated = in_the_keys_variable(without_its_condition(text, following, question), gold)
        its_shape = read_structure(stated)
        if _needs_comparing_as_structures(shape, its_shape, question):
            correct = Comparison(question).verdict(shape, its_shape)
            yield verdict(correct, _UNDECIDED if correct is None else "")
            return
        if REMAINDER.search(stated.rpartition("=")[2]) and not _ASKS_FOR_FIRST_TERMS.search(
            question
        ):
            raise Unreadable("it has terms that are not written out")
        (value, unit), (wanted, its_unit) = split_unit(stated), split_unit(_value_of(gold, shape))
        if (
            spelling(value.rpartition("=")[2]) == spelling(wanted)
            and unit == its_unit
            and " or " not in value
        ):
            yield verdict(True)
            return
        answer = _read_answer(value)
        factors = conversions(unit, its_unit)
        if its_unit == DEGREES and not unit and "pi" in value:
            factors = [*factors, _RADIANS]
    except Several:
        yield verdict(False, _SEVERAL)
        return
    except Unreadable as why:
        yield _as_a_number(gold, question, response) or verdict(
            None, f"Its answer cannot be read: {why}."
        )
        return
    key = read_stored(ungrouped(wanted).strip())
    objection = objection_to(answer, key, question, value)
    if factors != [trees.ONE]:
        correct = any_of(same_values(key, trees.multiply(answer, factor)) for factor in factors)
        yield (
            verdict(objection.correct, objection.why) if correct and objection else verdict(correct)
        )
        return
    if _unevaluated(answer) != _unevaluated(key):
        yield verdict(
            False, "Only one of the two has an integral, a limit or an infinite series left in it."
        )
        return
    variable = variable_of_integration(question, key)
    answer = answer if variable else _with_the_keys_constant(answer, key, question)
    numeric = same_values(key, answer, variable)
    symbolic = None
    if objection and numeric is not False:
        yield verdict(objection.correct, objection.why)
        return
    yield verdict(numeric, _UNDECIDED if numeric is None else "") | {"symbolic": None}
    from harness.grading.symbolic import same_form  # SymPy takes half a second to import.

    with at_most(_SECONDS_TO_SIMPLIFY), suppress(Exception):
        # SymPy fails in many ways on what it cannot do.
        symbolic = same_form(key, answer, variable, thorough=numeric is not False)
        symbolic = False if symbolic is None and numeric is False else symbolic
    if symbolic is None or (not symbolic and (is_rounded(answer) or is_rounded(key))):
        correct = numeric
    else:
        correct = None if symbolic and numeric is False else symbolic
    yield verdict(correct, _UNDECIDED if correct is None else "") | {
        "symbolic": symbolic,
        "numeric": numeric,
    }


def _needs_comparing_as_structures(key: Structure, answer: Structure, question: str) -> bool:
    """It does unless the answer is one formula, perhaps after a name or something else that can be left out."""
    if not isinstance(answer, Relation):
        if isinstance(answer, Words):
            return isinstance(key, Formula) and len(key.text) == 1 and key.text.isalpha()
        return not isinstance(answer, Formula) or (
            isinstance(key, Relation) and "equation of" in question
        )
    if set(answer.signs) != {"="} or not isinstance(read_structure(answer.sides[-1]), Formula):
        return True
    is_renamed = names_differ(named_value(key)[0], named_value(answer)[0])
    return is_renamed or not can_be_left_out(answer.sides[0], answer.sides[-1], question)


def _value_of(gold: str, shape: Structure) -> str:
    if isinstance(shape, Relation):
        return shape.sides[-1]
    return gold


def _as_a_number(gold: str, question: str, response: str) -> Fields | None:
    """A sentence that holds no formula may still state a stored number. Only a pass is taken from this."""
    with suppress(Unreadable):
        if (
            not symbols(read_stored(split_unit(gold)[0]))
            and (found := _number(gold, 0, question, response))["correct"]
        ):
            return found
    return None


def _read_answer(text: str) -> Node:
    """Return what is right of the last `=`, without a rounded value after it."""
    if re.search(r"\b(?:or|otherwise)\b", text):
        raise Several
    text = re.sub(r"\\\\|\\text\{\s*\}", " ", text).replace("infinity", "∞")
    tokens = [token.text for token in tokenize(ungrouped(text))]
    depth = 0
    start = 0
    end = len(tokens)
    for at, token in enumerate(tokens):
        depth += (token in ("{", "(")) - (token in ("}", ")"))
        if depth == 0 and token == "=":
            left = tokens[start:at]
            if start and ("," in left or WORDS in left):
                raise Several
            if ("y" in left and left[0] != "y") or left[:2] in (["y", "'"], ["y", "^"]):
                raise Unreadable("it is not solved for y")
            start = at + 1
            end = len(tokens)
        elif depth == 0 and token == "approx":
            is_a_letter = at == 1 and is_letter(tokens[0]) and tokens[0] != "e"
            is_a_name = at - start < 5 and (
                tokens[start] in ("f", "g", "y", "I", "approx") or is_a_letter
            )
            if is_a_name or "x" in tokens[at:]:
                start, end = (at + 1, end)
            else:
                start, end = (start, min(end, at))
    while end > start + 1 and tokens[end - 1] in (WORDS, ".", ","):  # A unit.
        end -= 1
    return read_tokens(tokens[start:end])


def _unevaluated(node: Node) -> set[str]:
    """Return the operators that are left unevaluated, so that restating the question cannot pass."""
    left = (each for each in walk(node) if each.kind in _UNEVALUATED)
    return {
        each.kind
        for each in left
        if each.kind not in ("sum", "product") or each.args[2] == trees.INFINITY
    }


def variable_of_integration(question: str, key: Node) -> str | None:
    """Return None unless the question asks for an antiderivative. A stored answer that ends in `+ C` says so too."""
    has_constant = (
        key.kind == "add" and trees.symbol("C") in key.args and not re.search(r"\bC\b", question)
    )
    if not (
        has_constant
        or (
            (_INDEFINITE.search(question) or _IN_WORDS.search(question))
            and not _PINNED.search(question)
        )
    ):
        return None
    names = sorted(name for name in symbols(key) if name[0].islower())
    named = re.findall(r"(?<![a-zA-Z\\])(?:d\}?\s?\\?|with respect to \$?)([a-z]+)\b", question)
    return next((name for name in [*reversed(named), "x", *names] if name in names), None)


def _with_the_keys_constant(answer: Node, key: Node, question: str) -> Node:
    """The constants in a general solution may have any letters."""
    constants = sorted(name for name in symbols(key) if re.fullmatch(r"C(_\d)?", name))
    own = sorted(symbols(answer) - (symbols(key) - {*constants}))
    if not 0 < len(own) == len(constants) < 4 or any(
        re.search(rf"\b{re.escape(n)}\b", question) for n in own + constants
    ):
        return answer
    named = (
        trees.substitute(answer, dict(zip(own, map(trees.symbol, each), strict=True)))
        for each in permutations(constants)
    )
    return next((each for each in named if same_values(key, each)), answer)
