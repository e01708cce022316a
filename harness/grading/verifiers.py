"""The four ways of verifying an answer. All of this runs in a worker."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from typing import Any

from mpmath import mp

from harness.grading import trees
from harness.grading.extraction import CONDITION, Several, final_formula
from harness.grading.flaws import says_ill_posed
from harness.grading.latex import read_tokens
from harness.grading.notation import read_stored
from harness.grading.numbers import final_numbers, ungrouped
from harness.grading.numeric import is_rounded, same_values
from harness.grading.tokens import WORDS, tokenize
from harness.grading.trees import Node, Unreadable, symbols, walk
from harness.grading.values import Evaluation, NoValue
from harness.grading.worker import at_most

Fields = dict[str, Any]
"""Those of a `Grade`."""

_SECONDS_TO_SIMPLIFY = 3
_NO_ANSWER: Fields = {"correct": False, "why": "It gives no final answer."}
_SEVERAL = "It gives more than one answer."
_CONDITION = re.compile(
    r"(?:,|\\q?quad|\\text\w*\{|\s\(?)[\s\\,;(]*"
    + CONDITION
    + r".*|(?:,|\\q?quad)[^,]*(?:[<>≠∈]|\\(?:[nlg]eq?|in)\b).*",
    re.DOTALL,
)
_INDEFINITE = re.compile(
    r"\\int(?![a-z])(?!\s*(?:\\limits\s*)?[_^])|∫(?![_^₀-₉])|antiderivative|indefinite integral", re.I
)
_IN_WORDS = re.compile(r"\b(?:integral of|integrate)\b(?!.*(?:\\int|∫|\b(?:from|between|over)\b))", re.I | re.DOTALL)
_UNIT = re.compile(r"(?<=[\d}])\s*(?:\^\{?\\circ\}?|°| Hz)\s*$")
_PINNED = re.compile(r"\\int\s*(?:\\limits\s*)?[_^]|∫[_^₀-₉]|\b[Fyfg]\([-\d.]+\)\s*=")
_UNEVALUATED = ("antiderivative", "integral", "limit", "sum", "product", "hyper")


def verify(
    verification: str, gold: str, tolerance: float, question: str, response: str, output: str
) -> Iterator[Fields]:
    try:
        if verification == "ill_posed":
            flagged = says_ill_posed(response)
            yield {"correct": flagged, "why": "" if flagged else "It does not say that there is no answer."}
        elif verification == "symbolic":
            yield from _formula(gold, question, response, output)
        else:
            yield _number(gold, tolerance if verification == "numeric_tolerance" else 0, response)
    except Unreadable as why:
        yield {"correct": None, "why": f"The stored answer cannot be read: {why}."}


def _number(gold: str, tolerance: float, response: str) -> Fields:
    if not (stored := final_numbers(f"Final answer: {gold}")) or len(stored[1]) > 1:
        raise Unreadable("it is not one number")
    try:
        if (found := final_numbers(response)) is None:
            return _NO_ANSWER
        with mp.workdps(60 + len(gold) + len(found[0])):
            (wanted, *_), *given = ([Evaluation().value(node, {}) for node in each] for each in stored[1] + found[1])
            allowed = (mp.mpf(str(tolerance)) * (1 + mp.mpf(10) ** -30) + mp.eps * 10**10) * (abs(wanted) or 1)
            verdicts = {any(abs(value - wanted) <= allowed for value in offer) for offer in given}
    except (Unreadable, NoValue) as why:
        return {"correct": None, "why": f"Its answer cannot be read: {str(why) or 'it has no value'}."}
    correct = verdicts == {True}
    return {"correct": correct, "numeric": correct, "answer": found[0], "why": _SEVERAL if len(verdicts) > 1 else ""}


def _formula(gold: str, question: str, response: str, output: str) -> Iterator[Fields]:
    def verdict(correct: bool | None, why: str = "") -> Fields:
        return {"correct": correct, "symbolic": correct, "numeric": correct, "answer": text, "why": why}

    text = None
    yield verdict(None, "It could not be decided within the limits.")
    try:
        if not (text := final_formula(response, output)) or _spelled(text) == _spelled(gold):
            yield verdict(bool(text), "" if text else _NO_ANSWER["why"])
            return
        yield verdict(None, "It could not be decided within the limits.")
        answer = _read_answer(text)
    except (Several, Unreadable) as why:
        yield (
            verdict(False, _SEVERAL)
            if isinstance(why, Several)
            else verdict(None, f"Its answer cannot be read: {why}.")
        )
        return
    key = read_stored(_UNIT.sub("", ungrouped(gold).rpartition("=")[2]).strip("$ ").removeprefix("\\$"))
    if _unevaluated(answer) != _unevaluated(key):
        yield verdict(False, "Only one of the two has an integral, a limit or an infinite series left in it.")
        return
    variable = variable_of_integration(question, key)
    answer = answer if variable else _with_the_keys_constant(answer, key, question)
    numeric, symbolic = same_values(key, answer, variable), None
    yield verdict(numeric, "It could not be decided." if numeric is None else "") | {"symbolic": None}
    from harness.grading.symbolic import same_form  # SymPy takes half a second to import.

    with at_most(_SECONDS_TO_SIMPLIFY), suppress(Exception):  # SymPy fails in many ways on what it cannot do.
        symbolic = same_form(key, answer, variable, thorough=numeric is not False)
        symbolic = False if symbolic is None and numeric is False else symbolic
    if symbolic is None or (not symbolic and (is_rounded(answer) or is_rounded(key))):
        correct = numeric
    else:
        correct = None if symbolic and numeric is False else symbolic
    yield verdict(correct, "It could not be decided." if correct is None else "") | {
        "symbolic": symbolic,
        "numeric": numeric,
    }


def _spelled(text: str) -> list[str]:
    """Two that are spelled alike are the same, even if they cannot be read, as an interval cannot."""
    text = re.sub(r"\\text\w*\s*\{([^{}]*)\}", r"\1", re.sub(r"^\w\s*(?:=|\\in\b)", "", text.strip("$ ")))
    return [token.text for token in tokenize(re.sub(r"([_^])\{(\w|\\[a-z]+)\}|^\((\w)\)$", r"\1\2\3", text))]


def _read_answer(text: str) -> Node:
    """Return what is right of the last `=`, without a rounded value or a condition after it."""
    if re.search(r"\b(?:or|otherwise)\b", text):
        raise Several
    text = re.sub(r"\\\\|\\text\{\s*\}", " ", _UNIT.sub("", _CONDITION.sub("", text))).replace("infinity", "∞")
    tokens = [token.text for token in tokenize(ungrouped(text))]
    depth, start, end = 0, 0, len(tokens)
    for at, token in enumerate(tokens):
        depth += (token in ("{", "(")) - (token in ("}", ")"))
        if depth == 0 and token == "=":
            left = tokens[start:at]
            if start and ("," in left or WORDS in left):
                raise Several
            if ("y" in left and left[0] != "y") or left[:2] in (["y", "'"], ["y", "^"]):
                raise Unreadable("it is not solved for y")
            start, end = at + 1, len(tokens)
        elif depth == 0 and token == "approx":
            is_a_name = at - start < 5 and tokens[start] in ("f", "g", "y", "I", "approx")
            start, end = (at + 1, end) if is_a_name or "x" in tokens[at:] else (start, min(end, at))
    while end > start + 1 and tokens[end - 1] in (WORDS, ".", ","):  # A unit.
        end -= 1
    return read_tokens(tokens[start:end])


def _unevaluated(node: Node) -> set[str]:
    """Or repeating the question would be a right answer."""
    left = (each for each in walk(node) if each.kind in _UNEVALUATED)
    return {each.kind for each in left if each.kind not in ("sum", "product") or each.args[2] == trees.INFINITY}


def variable_of_integration(question: str, key: Node) -> str | None:
    """Return None unless the question asks for an antiderivative. A stored answer that ends in `+ C` says so too."""
    has_constant = key.kind == "add" and trees.symbol("C") in key.args and not re.search(r"\bC\b", question)
    if not (
        has_constant or ((_INDEFINITE.search(question) or _IN_WORDS.search(question)) and not _PINNED.search(question))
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
