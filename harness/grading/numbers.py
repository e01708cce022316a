"""Reading a number as models write one. What could be meant in two ways is unreadable, and never right."""

import re
import unicodedata
from contextlib import suppress

from harness.grading import trees
from harness.grading.extraction import marked_answer, takes_something_back, visible_part
from harness.grading.latex import read_latex
from harness.grading.number_words import number_in_words
from harness.grading.sides import can_be_left_out
from harness.grading.tokens import REMAINDER, THOUSANDS_COMMA
from harness.grading.trees import Node, Unreadable

_SEPARATOR = rf",|{THOUSANDS_COMMA}|\\[, ]|[\u00a0\u2009\u202f' ]"
_GROUPED = re.compile(rf"(?<![\d.,])[1-9]\d{{0,2}}({_SEPARATOR})\d{{3}}(?:\1\d{{3}})*(?!\d|,\d)")
_WRAPPED = re.compile(
    r"\\(?:text\w*|math(?:rm|bf|it)|mbox|boxed|operatorname|num|SI|qty)\s*\{([^{}]*)\}"
)
_NOISE = re.compile(
    r"\\[()\[\]$,;:! ]|\\q?quad|[$`€£~]|__|\^\s*\{?\\circ\}?|\\(?=%)|(?<![\d)])\*\*|\*\*(?![\d(-])"
)
_SPELLINGS = {
    "[\u2010\u2011]": "-",
    r"(?<![\w)] )(?<!\w)(?:–|negative |minus )(?=\d)|(?<=is )(?:–|negative |minus )(?=\d)": "-",
    r"(?<=\d)\s*(?:[xX]|times)\s*(?=10\s*[\^⁻⁰¹²³⁴-⁹])": "*",
    r"(?<=\d) out of (?=\d)": "/",
    r"\\approx(?![a-zA-Z])": " ≈ ",
    r"[<>]=|(?<![\d)])!=": "≠",  # All that matters is that it is no equality.
    r"\s*(?:per ?cent(?:age)?|pct)\b": "%",
    r"(?<=[a-df-hj-zA-Z])\s*\^\s*-?\d\b(?!\s*=)": "",  # A unit's power.
}
_RELATION = re.compile(r"=|≈|\\approx|\\equiv|≡")
_START = re.compile(
    r"(?<![\w^.{/])(?:[-−] ?)?(?:\.?\d|\{\d+\+|\\[dt]?frac|\\sqrt|\\pi|\\binom|[√π]|sqrt\(|e\^|\\ln)"
)
_PROSE = re.compile(
    r"(?<![\\a-zA-Z])(?!sqrt|pi\b|e[-+^\d]|E[-+\d])[^\W\d_⁰¹²³⁴-⁹π]|[,;:°%]|\.(?!\d)|\s[(–—]\s*(?:[^\W\d]|[\d.]+%)"
)
_MIXED = re.compile(r"(?<![\w.^}])(\d+)(?: (\d+/\d+)| ?(\\[dt]?frac(?:\{\d+\}\{\d+\}|\d\d)))")
_EXPLANATION = re.compile(
    r"\.\s|\b(?:because|since|where|which|when|if|rounded|correct to|at(?! least| most)|for)\b|, as\b"
)
_GOES_ON_TO_ANOTHER_VALUE = re.compile(r"\d\W*\swhich (?:gives|yields|means|implies)\b[^=]{1,30}=")
_STATES = re.compile(r"\b(?:is|are|was|be|equals?|gets?|gives?|has|takes|makes|comes to|but)\b")
_ALTERNATIVE = re.compile(
    r"\b(?:or|alternatively)\b|(?<=\d)\s*(?:,|\band\b)(?=\s*[a-z](?:_\S+)?\s*=\s*-?\d[\d.]*\W*$)|(?<=\d)\s*(?:,\s|\band\b|\bto\b)"
    rf"(?=\s*(?:\w+\s*=\s*)?[-−]?\d(?!.*(?:[%=]|{_STATES.pattern})))"
)
_FUNCTION = r"(?:ln|log|exp|(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?)"
_GREEK_LETTER = r"(?:alpha|beta|gamma|delta|theta|lambda|sigma|(?:var)?phi|omega)"
_CHANGES_BEFORE = re.compile(
    r"(?:\b(?:not|than|least|most|twice|half of|between|(?:root|square|cube|log) of)|n't|[<>≤≥≠±∛∜]|\\[a-zA-Z]+"
    rf"|\b{_FUNCTION}|(?<![\w'])[a-z]\s*[-+*/])[\s({{]*$"
)
_A_VARIABLE = re.compile(r"(?<![\w'])[b-z]\s*$")
_CHANGES_AFTER = re.compile(
    r"[abcpqrtuvw]\b|\s*[ieknxyz]\b(?!\.\w)|\s*(?:squared|cubed|factorial|and a half|dozen)\b|\.?\\overline"
    rf"|\s*[-+*/]\s*\w\b|\s*(?:\\(?:{_FUNCTION}|{_GREEK_LETTER})\b|[αβγδθλσφω])"
    r"|\s*(?:[±∓<>≤≥≠]|\+/-|\\(?:pm|mp|[lg]eq?|[lg]t|neq?)\b|[-+*]\s*(?:\\[cl]?dots|…|\.\.\.))"
)
_LIST_NUMBER = re.compile(r"(?:^|(?<=[.!?] ))[ *]*\(?\d{1,2}[.)][ *]+(?=[A-Z][a-z])", re.MULTILINE)
_MODULUS = re.compile(r"\\pmod\s*\{?(\d+)\}?|\(mod (\d+)\)")
_LAST_WORD = re.compile(
    r".*(?:(?<![\\a-zA-Z])[a-zA-Z]{2,}(?![a-zA-Z]*\()|[:;]|,\s|\\(?:Rightarrow|implies))", re.DOTALL
)
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}

Offer = list[Node]
"""What one number can mean: a percentage is also a share."""


def ungrouped(text: str) -> str:
    """Return the text without separators between thousands, and with a mixed number as a sum."""
    text = _GROUPED.sub(lambda found: re.sub(r"\D", "", found[0]), text)
    text = re.sub(
        "[¼-¾⅐-⅞]",
        lambda found: " " + unicodedata.normalize("NFKC", found[0]).replace("⁄", "/"),
        text,
    )
    mixed = _MIXED.search(text)
    is_alone = mixed and not re.search(
        r"[\d+*/^\\]|(?<![a-zA-Z])[a-zA-Z](?![a-zA-Z]|\s*=)", _MIXED.sub(" ", _NOISE.sub(" ", text))
    )
    if is_alone:
        return _MIXED.sub(r"{\1+\2\3}", text)
    return text


def _plain(text: str) -> str:
    text = re.sub(r"\^\{(-?\d)\}", r"^\1 ", text)
    for _ in range(3):
        text = _WRAPPED.sub(r" \1 ", text)
    text = _NOISE.sub(" ", ungrouped(text)).replace("{,}", ",")
    for pattern, meaning in _SPELLINGS.items():
        text = re.sub(pattern, meaning, text)
    return text.strip()


def final_numbers(response: str, question: str = "") -> tuple[str, list[Offer]] | None:
    """Return the answer's text and its value, or several if it hedges. None if there is no number to be found."""
    written = marked_answer(response)
    if not written:
        text = _LIST_NUMBER.sub("", visible_part(response))
        bold = [
            each
            for each in re.findall(r"\*\*([^*\n]+)\*\*", text)
            if re.fullmatch(r"\W*\d[^:]*", each)
        ]
        sentences = re.split(r"\n|(?<=[.!?])\s+(?=[A-Z])", text)
        with_numbers = [
            each
            for each in sentences
            if re.search(r"\d|\\pi|π", re.sub(r"(?i)\bstep \d+", "", each))
        ]
        written = (bold or with_numbers or [""])[-1]
        if _GOES_ON_TO_ANOTHER_VALUE.search(written):
            raise Unreadable("its last sentence gives values for two things")
    text = _plain(_without_the_modulus(written, question))
    if not _START.search(text) and (spelled := number_in_words(text)):
        value, unit = spelled
        return f"{value} {unit}".strip(), [[trees.number(value)]]
    offers = [
        _offer(part, question)
        for part in _ALTERNATIVE.split(_without_explanation(text))
        if _START.search(part)
    ]
    if offers:
        return written, offers
    if takes_something_back(response):
        raise Unreadable("it calls something wrong, and gives no number after that")
    return None


def _without_the_modulus(text: str, question: str) -> str:
    """`2 (mod 3)` is the number 2 only where the question asks for a remainder on division by 3."""
    for found in _MODULUS.finditer(text):
        names_it = re.search(rf"(?<!\d){found[1] or found[2]}(?!\d)", question)
        if not (names_it and re.search(r"(?i)remainder|residue|mod(?:ulo)?\b", question)):
            raise Unreadable("it is a congruence, not a number")
    return _MODULUS.sub("", text)


def _without_explanation(text: str) -> str:
    """Cut the text where, having stated a number, it starts to explain it. A closing remark in brackets goes too."""
    text = re.sub(r"(?<=\d)([^\d(]*\s)\((?!or\b)[^()]*(?:[a-zA-Z]{2}|%)[^()]*\)\W*$", r"\1", text)
    for found in _EXPLANATION.finditer(text):
        last = re.split(f"{_RELATION.pattern}|{_STATES.pattern}", text[: found.start()])[-1].strip()
        is_stated = last != text[: found.start()].strip() or _START.match(last)
        if (
            is_stated
            and _START.search(last[:16])
            and not re.match(r"(?i)\s*(?:since|because|when|if|for|as)\b", text)
        ):
            return text[: found.start()]
    return text


def _offer(text: str, question: str) -> Offer:
    """Return the number after the last `=` or verb that has one. An exact value comes before its rounding."""
    _require_a_value(text, question)
    exact = re.split(r"≈|\\approx", text)[0].rpartition("=")[2].strip()
    if (
        (_START.fullmatch(exact[:1]) or "\\" in exact)
        and _START.match(exact)
        and not _STATES.search(exact)
    ):
        text = exact
    parts = re.split(f"{_RELATION.pattern}|{_STATES.pattern}", text)
    text = next((part for part in reversed(parts) if _START.search(part)), text)
    start = _START.search(text)
    if not start or _CHANGES_BEFORE.search(text[: start.start()]):
        raise Unreadable("it does not state its number as the answer")
    if start[0].startswith(("-", "−")) and _A_VARIABLE.search(text[: start.start()]):
        raise Unreadable("its number is taken from a variable")
    value, rest = _leading_number(text[start.start() :])
    if _CHANGES_AFTER.match(rest):
        raise Unreadable("more than a unit follows its number")
    if re.search(r"\d", re.sub(r",\s*100%.*|\s(?:of|with|in|on|after|by|per)\s.*", "", rest)):
        raise Unreadable("it has several numbers")
    if rest.startswith("%"):
        return [value, trees.multiply(value, trees.invert(trees.number(100)))]
    return [value]


def _require_a_value(text: str, question: str) -> None:
    """The right side of an equation is no answer, and neither are the first terms of a sum that goes on."""
    sides = _STATES.split(text)[-1].split("=")
    if REMAINDER.search(sides[-1]):
        raise Unreadable("it has terms that are not written out")
    left = _LAST_WORD.sub("", sides[0]).strip()
    if (
        len(sides) > 1
        and re.search(r"(?<![\\a-zA-Z])[a-zA-Z]", left)
        and not can_be_left_out(left, sides[-1], question)
    ):
        raise Unreadable("it is an equation, not a value")


def _leading_number(text: str) -> tuple[Node, str]:
    """Return the longest beginning that is a formula with no letters, and what follows it, such as a unit."""
    formula = _PROSE.split(text, maxsplit=1)[0][:2000]
    if re.match(r",\d", text[len(formula) :]):
        raise Unreadable("a comma in it may or may not be a decimal point")
    cuts = [
        len(formula),
        *(found.start() for found in re.finditer(r"(?<=[\d})])(?=[\s\\)}*/(-])", formula)),
    ]
    for cut in sorted(cuts, reverse=True)[:12]:
        with suppress(Unreadable):
            node = read_latex(re.sub(r"(?<![\d.])(\d+)(?=[eE][-+]\d)", r"\1.0", formula[:cut]))
            if not trees.symbols(node) and not re.search(
                r"\d|\\(?:sqrt|frac|log|ln|sin|cos)|[-+*]\s*$", formula[cut:]
            ):
                rest = text[len(formula[:cut].rstrip()) :]
                scale = _SCALES.get((rest.lower().split() or [""])[0].strip(".,"))
                return trees.multiply(node, trees.number(10**scale)) if scale else node, rest
    raise Unreadable("it is not a number")
