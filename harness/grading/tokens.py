"""Splitting LaTeX, or mathematics typed as plain text, into tokens that remember their place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.grading.trees import FUNCTIONS, GREEK


class Token(NamedTuple):
    text: str
    """In one spelling, with no backslash."""
    start: int
    end: int


OPEN_BAR = "⟨"
CLOSE_BAR = "⟩"
WORDS = "words"
THOUSANDS_COMMA = r" ?\{ ?, ?\}|,\\!\s*"
"""The ways in which LaTeX writes a comma between thousands, with no space after it."""
REMAINDER = re.compile(
    r"[-+*]\s*(?:\\[cl]?dots|…|\.\.\.)|(?<![a-zA-Z\\])(?:[Oo]|\\mathcal\s*\{O\})\s*(?:\\left)?\("
)
"""Stands for terms that are not written out."""
_BARE = sorted(
    {*FUNCTIONS, *GREEK, "pi", "Pi", "oo", "cdot"} - {"Ei", "Si", "Ci", "mu", "nu", "xi"}, key=len
)
_NO_MEANING = (
    "displaystyle|textstyle|limits|nolimits|boxed|mathbf|boldsymbol|bm|middle|[bB]igg?|qquad|quad"
)
_TOKEN = re.compile(
    rf"""
      (?P<hyper>(?:\{{\s*\}}\s*|(?<![\w}}]))_\{{?\d\}}?\s*F\s*_\{{?\d\}}?)
    | (?P<skip>\s+|[~$&]|\\[\s,;:!]|\\(?:{_NO_MEANING})(?![a-zA-Z])|\\(?:left|right)\s*\.
        |\\begin\{{array\}}\{{\w*\}}|\\(?:begin|end)\{{\w+\*?\}})
    | \\(?P<side>left|right|[bB]igg?[lr])\s*(?P<fence>\\[lr]?vert|\\[lr](?:floor|ceil)|\\?[()\[\]{{}}|])
    | \\(?:text\w*|math(?:rm|it|cal|sf|op)|operatorname|mbox)\s*\{{(?P<words>[^{{}}]*)\}}
    | \d*\.\d+(?:[eE][-+]?\d+)? | \d+(?:[eE]\d+)?  # `2e-1` is twice e, less one.
    | \^\s*(?:\{{\s*(?P<braced>[-+])\s*\}}|(?P<bare>[-+])(?=\s*\}}))
    | (?P<raised>[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
    | \\[a-zA-Z]+ | \\. | \*\* | \.\.\. | /cdot | {"|".join(reversed(_BARE))} | .
    """,
    re.VERBOSE | re.DOTALL,
)
_RAISED = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "-+0123456789")
_SPELLINGS = {
    "*": "cdot /cdot times ast × · ⋅",
    "/": "div ÷",
    "^": "**",
    "-": "− –",
    ";": "\\",
    "'": "prime ′",
    "...": "cdots ldots dots dotsb …",
    "frac": "dfrac tfrac cfrac",
    "binom": "dbinom tbinom",
    "to": "rightarrow longrightarrow →",
    "pi": "π",
    "infty": "∞",
    "sqrt": "√",
    "int": "∫",
    "approx": "≈ simeq",
    "|": "vert",
    OPEN_BAR: "lvert",
    CLOSE_BAR: "rvert",
}
_GREEK_NAMES = "alpha beta gamma delta epsilon theta lambda mu rho sigma tau phi omega"
_SPELLINGS |= dict(zip(_GREEK_NAMES.split(), "αβγδεθλμρστφω", strict=True))
_USUAL = {other: usual for usual, others in _SPELLINGS.items() for other in others.split()}


def tokenize(text: str) -> list[Token]:
    return [
        Token(each, *found.span()) for found in _TOKEN.finditer(text) for each in _meaning(found)
    ]


def _meaning(found: re.Match[str]) -> Iterator[str]:
    if found["skip"]:
        return
    if found["hyper"]:
        yield "hyper"
    elif side := found["braced"] or found["bare"]:
        yield f"^{side}"
    elif found["raised"]:
        digits = found["raised"].translate(_RAISED)
        yield from ("^", "{", *filter(None, re.split(r"(\d+)", digits)), "}")
    elif (words := found["words"]) is not None:
        if re.fullmatch(r"const(\.|ant)?", words := words.strip(), re.IGNORECASE):
            yield "C"
        elif words:
            yield words if words in FUNCTIONS or len(words) == 1 else WORDS
    else:
        text = (found["fence"] or found[0]).removeprefix("\\")
        if found["side"] and _USUAL.get(text, text) == "|":
            if found["side"] == "left" or found["side"].endswith("l"):
                text = OPEN_BAR
            else:
                text = CLOSE_BAR
        yield _USUAL.get(text, text)


_SPAN = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|(?<!\\)\$(.+?)(?<!\\)\$", re.DOTALL)


def formula_spans(text: str) -> list[tuple[int, int]]:
    """Return where the formulas are in prose, without their delimiters."""
    return [found.span(found.lastindex or 0) for found in _SPAN.finditer(text)]
