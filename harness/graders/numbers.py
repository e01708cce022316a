"""Reading a number as models write one."""

import re
from contextlib import suppress

from harness.graders import trees
from harness.graders.extraction import marked_answer, visible_part
from harness.graders.latex import read_latex
from harness.graders.trees import Node, Unreadable

_GROUPED = re.compile(
    r"(?<![\d.,])[1-9]\d{0,2}(?:(,|\{,\}|,\\!|\\[, ]|[\u00a0\u2009\u202f' ])\d{3})(?:\1\d{3})*(?!\d|,\d)"
)
_WRAPPED = re.compile(r"\\(?:text\w*|math(?:rm|bf|it)|mbox|boxed|operatorname)\s*\{([^{}]*)\}")
_NOISE = re.compile(r"\\[()\[\]$,;:! ]|\\q?quad|[$`€£~]|__|\^\s*\{?\\circ\}?|\\?%|(?<![\d)])\*\*|\*\*(?![\d(-])")
_RELATION = re.compile(r"=|≈|\\approx|\\equiv|≡")
_START = re.compile(r"(?<![\w^.{/])(?:[-−] ?)?(?:\.?\d|\\[dt]?frac|\\sqrt|\\pi|\\binom|[√π]|sqrt\(|e\^|\\ln)")
_PROSE = re.compile(
    r"(?<![\\a-zA-Z])(?!sqrt|pi\b|e[-+^\d]|E[-+\d]|x ?10)[^\W\d_⁰¹²³⁴-⁹π]|[,;:°]|\.(?!\d)|\s[(–—]\s*[^\W\d]"
)
_MIXED = re.compile(r"(\d+)(?: (\d+/\d+)| ?(\\[dt]?frac\{\d+\}\{\d+\}))")
_ALTERNATIVE = re.compile(r"\s*,?\s*or\b\s*(?:possibly|maybe|perhaps)?\s*|,\s+(?=-?\d)")
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


def ungrouped(text: str) -> str:
    """Without separators between thousands."""
    return _GROUPED.sub(lambda found: re.sub(r"\D", "", found[0]), text)


def _plain(text: str) -> str:
    text = ungrouped(text)
    for _ in range(3):
        text = _WRAPPED.sub(r" \1 ", text)
    return _NOISE.sub(" ", text).replace("{,}", ",").strip()


def final_numbers(response: str) -> tuple[str, list[Node]] | None:
    """The answer's text and its value, or several if it hedges. None if there is no number to be found."""
    if marked := marked_answer(response):
        text = _after_the_equals_sign(_plain(marked))
        starts = [found.start() for found in _START.finditer(text)][:1]
        if not starts and (word := text.lower().strip(" .")) in _WORDS:
            return marked, [trees.number(_WORDS.index(word))]
    else:
        text = visible_part(response)
        bold = [each for each in re.findall(r"\*\*([^*\n]+)\*\*", text) if re.fullmatch(r"\W*\d[^:]*", each)]
        lines = [line for line in text.split("\n") if re.search(r"\d|\\pi|π", line)]
        text = _after_the_equals_sign(_without_asides(_plain((bold or lines or [""])[-1])))
        starts = _starts(text)[-1:]
    if not starts:
        return None
    values, text = [], text[starts[0] :]
    written = text
    while True:
        value, text = _leading_number(text)
        values.append(value)
        if not (more := _ALTERNATIVE.match(text)) or not _START.match(text := text[more.end() :]):
            return marked or written, values


def _without_asides(line: str) -> str:
    """A closing remark in brackets is not the answer."""
    return re.sub(r"(?<=\d)([^\d(]*\s)\([^()]*[a-zA-Z]{2}[^()]*\)\W*$", r"\1", line)


def _after_the_equals_sign(text: str) -> str:
    """Of the first sentence, and before any explanation. An exact value comes before its rounding."""
    if re.search(r"\d", head := re.split(r"\.\s|\b(?:because|since|where|which)\b", text)[0]):
        text = head if _RELATION.search(head) and _START.search(_RELATION.split(head)[-1]) else text
    if _START.match(text) and not _RELATION.search(_PROSE.split(text)[0]):
        return text
    exact = re.split(r"≈|\\approx", text)[0].rpartition("=")
    is_whole = _START.fullmatch(exact[2].strip()[:1]) or "\\" in exact[2]
    return (exact[2] if is_whole and _START.search(exact[2]) else _RELATION.split(text)[-1]).strip()


def _starts(text: str) -> list[int]:
    """Where each number begins. One that is offered as an alternative belongs to the one before."""
    starts, at = list[int](), 0
    while found := _START.search(text, at):
        if not (starts and re.fullmatch(r"\s*or\s*", text[at : found.start()])):
            starts.append(found.start())
        at = max(found.end(), found.start() + len(_PROSE.split(text[found.start() :], maxsplit=1)[0]))
    return starts


def _leading_number(text: str) -> tuple[Node, str]:
    """The longest beginning that is a formula with no letters, and what follows it, such as a unit."""
    formula = _PROSE.split(text, maxsplit=1)[0][:2000]
    rest = text[len(formula) :]
    if re.match(r",\d", rest):
        raise Unreadable("a comma in it may or may not be a decimal point")
    formula = re.sub(r"(?<![\d.])(\d+)(?=[eE][-+]\d)", r"\1.0", re.sub(r"x ?(?=10)", "*", formula))
    if mixed := _MIXED.fullmatch(formula.strip()):
        formula = f"{mixed[1]}+{mixed[2] or mixed[3]}"
    cuts = [len(formula), *(found.start() for found in re.finditer(r"(?<=[\d})])(?=[\s\\)}*/(-])", formula))]
    for cut in sorted(cuts, reverse=True)[:12]:
        with suppress(Unreadable):
            if not trees.symbols(node := read_latex(formula[:cut])) and not re.search(r"\d", formula[cut:]):
                scale = _SCALES.get((rest.lower().split() or [""])[0].strip(".,"))
                return trees.multiply(node, trees.number(10**scale)) if scale else node, rest
    raise Unreadable("it is not a number")
