"""Reading the shape of an answer: a list, a tuple, a set, an interval, a relation, a matrix or words.

The formulas inside stay as text. What has none of these shapes is one formula, which may prove unreadable later.
"""

import re
from dataclasses import dataclass

from harness.grading.tokens import THOUSANDS_COMMA, tokenize
from harness.grading.trees import FUNCTIONS, GREEK, Unreadable


@dataclass(frozen=True)
class Formula:
    text: str


@dataclass(frozen=True)
class Words:
    text: str


@dataclass(frozen=True)
class Bracketed:
    """A tuple, a ratio (whose brackets are `::`), or with two items perhaps an interval."""

    items: tuple["Structure", ...]
    brackets: str


@dataclass(frozen=True)
class Listed:
    items: tuple["Structure", ...]
    joined_by: str
    """`{}` for a set, `or`, `,` (which stands for "and" too), `∪` or `∖`."""


@dataclass(frozen=True)
class Matrix:
    rows: tuple[tuple["Structure", ...], ...]


@dataclass(frozen=True)
class Relation:
    """A chain such as `0 < x ≤ 1`, with one sign fewer than it has sides."""

    sides: tuple[str, ...]
    signs: tuple[str, ...]


Structure = Formula | Words | Bracketed | Listed | Matrix | Relation

_MOST_CHARACTERS = 5000
_TEXT = r"\\(?:text\w*|mbox|math(?:rm|bf)|operatorname)\s*\{([^{}]*)\}"
_END = r"(?![a-zA-Z])"
_SPELLINGS = {
    rf"(?<=\d)(?:{THOUSANDS_COMMA})(?=\d{{3}}(?!\d))": "",
    r"\\(?:left|right|[bB]igg?[lr]?)\s*(?=[()\[\]]|\\[{}])|\\displaystyle": "",
    r"(?<!\\)\\[,;:! ()\[\]]|\\q?quad|(?<!\\)\$|~|\*\*(?![\w(-])|^\*\*": " ",
    r"\\(?:text\w*|mbox|mathrm)\s*\{\s*(,?)\s*(and|or)?\s*\}": r"\1 \2 ",
    r"(?<!\\)\\\{": "⦃",
    r"(?<!\\)\\\}": "⦄",
    rf"\\(?:emptyset|varnothing){_END}|∅": "⦃⦄",
    rf"\\le(?:q(?:slant)?)?{_END}|<=|⩽": "≤",
    rf"\\ge(?:q(?:slant)?)?{_END}|>=|⩾": "≥",
    rf"\\neq?{_END}|(?<![\d)])!=|\\not\s*=": "≠",
    rf"\\lt{_END}": "<",
    rf"\\gt{_END}": ">",
    rf"\\in{_END}": "∈",
    rf"\\cup{_END}|(?<=[)\]])\s*U\s*(?=[(\[])": "∪",
    rf"\\(?:setminus|backslash){_END}": "∖",
    rf"\\pm{_END}|\+/-": "±",
    rf"\\approx{_END}": "≈",
    r"\\mathbb\s*\{?R\}?|ℝ": r"(-\\infty,\\infty)",
}
_MATRIX = re.compile(
    r"[(\[]?\s*\\begin\{(?:[pb]?matrix|array)\}(?:\{[lcr]+\})?((?:(?!\\begin).)*)\\end\{\w+\}\s*[)\]]?",
    re.DOTALL,
)
_LINES = re.compile(r"\\begin\{(?:aligned|gathered)\}(.*?)\\end\{(?:aligned|gathered)\}", re.DOTALL)
_JOINERS = {
    "or": r",?\s*(?<![a-zA-Z\\])or(?![a-zA-Z])",
    ";": ";",
    ",": r",?\s*(?<![a-zA-Z\\])and(?![a-zA-Z])|,",
}
_OPENING = "([{⦃"
_CLOSING = ")]}⦄"


def read_structure(text: str) -> Structure:
    if len(text) > _MOST_CHARACTERS:
        return Formula(text)
    text = _LINES.sub(
        lambda found: re.sub(r"&|\\\\", " ", re.sub(r"(?<![,\s])\s*\\\\", ",", found[1])), text
    )
    for pattern, meaning in _SPELLINGS.items():
        text = re.sub(pattern, meaning, text)
    return structure_of(re.sub(r"(?<!\.\.)\.\s*$", "", text))


def structure_of(text: str) -> Structure:
    """Read a part of what `read_structure` was given."""
    text = text.strip()
    if re.fullmatch(r"(?:\w\s*=\s*|\\\$)?-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?[^\d,]*", text):
        if "=" not in text:
            return Formula(text)
        return _relation(_split(text, "(=)"))
    words = _words(text)
    if words:
        return words
    for joiner, pattern in _JOINERS.items():
        parts = _split(text, pattern)
        if len(parts) > 1:
            return _listed(parts, joiner)
    if text.count("±") == 1 and not text.startswith("⦃"):
        return _listed([text.replace("±", sign) for sign in "+-"], "or")
    parts = _split(text, "([=≈<>≤≥≠∈])")
    if len(parts) > 1:
        return _relation(parts)
    for joiner in "∪∖":
        parts = _split(text, joiner)
        if len(parts) > 1:
            return Listed(tuple(map(structure_of, parts)), joiner)
    parts = _split(text, ":")
    if len(parts) > 1:
        return Bracketed(tuple(map(structure_of, parts)), "::")
    matrix = _MATRIX.fullmatch(text)
    if matrix:
        rows = (row for row in matrix[1].split("\\\\") if row.strip())
        return Matrix(tuple(tuple(map(structure_of, row.split("&"))) for row in rows))
    return _in_brackets(text) or Formula(text)


def _words(text: str) -> Words | None:
    """Read the text as words, or return None if it looks like a formula.

    A choice such as `(B)` is a word of one letter. A few bare letters are more likely a product.
    """
    bare = " ".join(re.sub(_TEXT, r" \1 ", text).split())
    choice = re.fullmatch(r"\(([A-Ea-e])\)", bare.replace(" ", ""))
    if choice:
        return Words(choice[1].lower())
    if not re.fullmatch(r"[A-Za-z]+(?:[ '-][A-Za-z]{2,}| [Aa](?= ))*", bare):
        return None
    is_mathematics = any(
        word in FUNCTIONS or word in GREEK or word in ("pi", "oo")
        for word in re.split("[ -]", bare)
    )
    looks_like_a_word = re.match(r"(?=\w*[aeiou])\w{3}|no\b", bare.lower()) and not is_mathematics
    if re.fullmatch(_TEXT, text) or looks_like_a_word:
        return Words(bare.lower())
    return None


def _listed(parts: list[str], joiner: str) -> Listed:
    """Read the parts as one flat list, so that neither `1, 2 or 3` nor `±1, 2` is nested."""
    items: list[Structure] = []
    for item in (structure_of(part) for part in parts if part.strip()):
        is_plain = isinstance(item, Listed) and not any(
            isinstance(each, Relation) for each in item.items
        )
        is_flattened = isinstance(item, Listed) and (
            item.joined_by == "or" or (is_plain and item.joined_by == ",")
        )
        items += item.items if isinstance(item, Listed) and is_flattened else [item]
    return Listed(tuple(items), "," if joiner == ";" else joiner)


def _relation(parts: list[str]) -> Relation:
    """A rounded value after an exact one is left out."""
    sides = [part.strip() for part in parts[::2]]
    signs = parts[1::2]
    if not all(sides):
        raise Unreadable("a relation in it lacks a side")
    if "≈" in signs[1:]:
        cut = signs.index("≈", 1)
        sides = sides[: cut + 1]
        signs = signs[:cut]
    return Relation(tuple(sides), tuple(sign.replace("≈", "=") for sign in signs))


def _in_brackets(text: str) -> Structure | None:
    if len(text) < 2 or text[0] not in _OPENING or any(depth < 1 for depth in _depths(text)[1:]):
        return None
    if text[-1] not in _CLOSING:
        return None
    parts = _split(text[1:-1], "[,;]")
    if text[0] == "⦃" or (text[0] == "{" and len(parts) > 1):
        return Listed(_listed(parts, ",").items, "{}")
    if len(parts) > 1:
        return Bracketed(tuple(map(structure_of, parts)), text[0] + text[-1])
    return None


def _depths(text: str) -> list[int]:
    """Return how many brackets are open before each character. Any closes any, as in `[0, 1)`."""
    depths = []
    depth = 0
    for character in text:
        depths.append(depth)
        depth += (character in _OPENING) - (character in _CLOSING)
    return depths


def _split(text: str, pattern: str) -> list[str]:
    """Split outside brackets. As with `re.split`, a group in the pattern is kept."""
    parts = []
    start = 0
    depths = _depths(text)
    for found in re.finditer(pattern, text):
        if depths[found.start()] == 0:
            parts += [text[start : found.start()], *found.groups()]
            start = found.end()
    return [*parts, text[start:]]


def spelling(text: str) -> list[str]:
    """Return the text's tokens in a normal form. Texts with the same tokens are equal even if they cannot be read."""
    text = re.sub(r"([_^])\{(\w|\\[a-z]+)\}", r"\1\2", re.sub(_TEXT, r"\1", text.strip("$ ")))
    return [token.text for token in tokenize(text)]
