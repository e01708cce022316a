"""Finding the final answer in a response."""

import re

from harness.grading.tokens import formula_spans
from harness.grading.trees import Unreadable

_TAIL = 100_000
_FINAL = re.compile(
    r"final\s+(?:answer|result)\b[ \t*_]*(?:is\b[\s*_]*:?|[:=]|[-–—] |$)(?:\*\*|__)?(?:\s*:)?|<answer>",
    re.I | re.M,
)
_ANSWER = re.compile(
    r"\banswer\b[\s*_\"]*(?:(?:is|would be)\b[\s*_]*:?|[:=]|[-–—] )(?:\*\*)?|^####(?=\s*-?\d)",
    re.I | re.M,
)
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*\{")
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_RETRACTED = re.compile(
    r"\A.*(?:made an? (?:error|mistake)|correction:|(?:that's|(?:that|\}\$*) is) (?:wrong|incorrect)|\bI mis\w+ed\b"
    r"|(?=correct (?:answer|value) is))"
    r"(?=.{0,2000}?(?:answer|\*\*|\\boxed))",
    re.I | re.DOTALL,
)
_MARKUP = re.compile(r"(?m)^[^\S\n]*+(?:```\w*|---+)[^\S\n]*+$|</answer>")
_EITHER = re.compile(r"\W*(?:or|and)(?:\s+(?:possibly|maybe|perhaps))?\W*")
_NAME_BEFORE = re.compile(r"(?<![\w\\^+-])[a-zA-Z](?:_\w|_\{\w+\})?\s*=\s*$")
_DISOWNED = re.compile(r"(?:\bnot|n't|\bunable|\bcannot|\bthan|\bat least|\bat most)\b", re.I)
_REMARK = re.compile(r"(?!.*\b(?:no|not|un\w+|im\w+)\b)(?:[a-zA-Z]+,? ){2,}[a-zA-Z]+\.?\s*")
"""Words about the "final result" that neither give it nor deny it, as in "is an integer, as expected"."""
CONDITION = r"(?:where|for|if|with|valid)\b"


class Several(Exception):
    """More than one answer is offered."""


def marked_answer(response: str) -> str | None:
    """Return what follows the last "final answer", or else is in the last box, or else follows the last "answer is"."""
    text = visible_part(response)
    for marker in (_FINAL, _BOX, _ANSWER):
        for found in reversed(list(marker.finditer(text))[-20:]):
            answer = _boxed(text) if marker is _BOX else _after_marker(text[found.end() :])
            if answer and answer.strip() and not _is_a_remark(found[0], answer):
                return answer.strip()
    return None


def _is_a_remark(marker: str, words: str) -> bool:
    is_in_words = "result" in marker.lower() and _REMARK.fullmatch(words)
    return bool(is_in_words) and not _DISOWNED.search(words)


def visible_part(response: str) -> str:
    """Return the response without its thinking, and without what it takes back."""
    # A chat template's marker may trail it.
    response = re.sub(r"<\|\w+\|>\w*\s*$", "", response[-_TAIL:])
    return _MARKUP.sub("", _RETRACTED.sub("", _THINKING.sub("", response)))


def takes_something_back(response: str) -> bool:
    return bool(_RETRACTED.search(_THINKING.sub("", response[-_TAIL:])))


def _after_marker(rest: str) -> str | None:
    # At the start of a line, a hyphen is a bullet.
    rest = re.sub(r"\A[^\S\n]*\n\s*- ", "", rest).lstrip()
    spans = formula_spans(rest)
    ends = (
        found.start() for found in re.finditer(r"\n(?!\s*or\b)", re.sub(r"(?m)^or\s", "or ", rest))
    )
    line = rest[: next((at for at in ends if not any(a <= at < b for a, b in spans)), len(rest))]
    if _BOX.search(rest) and not re.fullmatch(r"[\W\d]*\d\W*", line):
        return _boxed(rest)
    if line.rstrip("* ").endswith(":") or not line.strip("*_` "):  # The answer is on the next line.
        if rest[len(line) :].strip():
            return _after_marker(rest[len(line) :][:5000])
        return None
    return re.sub(r"^[*•] ", "", line)


def _boxed(text: str) -> str | None:
    """Return the last box, with those before it that are offered together with it."""
    boxes = [
        (box, inside)
        for box in list(_BOX.finditer(text))[-20:]
        if (inside := _braced(text[box.end() :]))
    ]
    offered: list[tuple[str, str]] = []
    after = None
    for box, inside in reversed(boxes):
        if after is not None and not _joins(text[box.end() : after].replace(inside, "", 1)):
            break
        named = _NAME_BEFORE.search(text[max(0, box.start() - 20) : box.start()])
        offered.insert(0, (named[0] if named else "", inside))
        after = box.start() - len(offered[0][0])
    if len({inside for _, inside in offered}) > 1:
        return (" or " if " or" in text[after:] else " and ").join(
            name + inside for name, inside in offered
        )
    return boxes[-1][1] if boxes else None


def _joins(between: str) -> bool:
    """Return whether this text puts two answers side by side."""
    bare = re.sub(r"\\(?:q?quad|text\w*|[][(),; ])|[${}]", " ", between)
    return bool(
        _EITHER.fullmatch(bare) or (re.fullmatch(r"\s*[,;]?\s*", bare) and "\n" not in bare)
    )


def final_structure(response: str, tool_output: str = "") -> str | None:
    """Do as `final_formula` does, for an answer that may have several parts or be in words."""
    marked = marked_answer(response)
    if marked:
        marked = _bare(re.split(r"(?<=[^.])\.\s+(?=[A-Z<])", marked)[0])
        spans = [_bare(marked[start:end]) for start, end in formula_spans(marked)]
        between = re.split(r"\$+[^$]+\$+|\\\(.+?\\\)", marked)
        if not spans or (
            len(spans) > 1 and all(map(_joins, between[1:-1])) and not _DISOWNED.search(between[0])
        ):
            if spans:
                return marked[len(between[0]) : len(marked) - len(between[-1])]
            return marked
    return final_formula(response, tool_output)


def _braced(rest: str) -> str | None:
    """Return the text up to the `}` that closes a brace opened just before `rest`, or None if none does."""
    depth = 1
    for found in re.finditer(r"\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if depth == 0:
            return rest[: found.start()].strip()
    return None


def final_formula(response: str, tool_output: str = "") -> str | None:
    """Return the marked answer, or else the last formula, or else a tool's last line, or else one short line."""
    text = visible_part(response).strip()
    marked = marked_answer(text)
    if marked:
        return _bare(_formula_in(marked))
    spans = formula_spans(text)
    if spans:
        displayed = [span for span in spans if text[: span[0]].endswith(("$$", "\\["))]
        start, end = (displayed or spans)[-1]
        if _DISOWNED.search(re.split(r"[.\n,;:]", text[:start])[-1]):
            raise Unreadable("it does not stand by its last formula")
        return _bare(text[start:end])
    lines = tool_output.strip().splitlines()
    if lines:
        return _bare(lines[-1])
    if 0 < len(text) < 500 and "\n" not in text:
        return _bare(text)
    return None


def _formula_in(sentence: str) -> str:
    """Return the one formula that a sentence states.

    Those that it only mentions, or adds as conditions, are passed over.
    """
    spans = formula_spans(sentence)
    if not spans:
        return re.sub(
            r"(?<=\S) +(?:\([^()]*[a-z]{6}[^()]*\)|(?:hour|minute|second|degree|dollar|unit|met[er]+)s?)\W*$",
            "",
            sentence,
        )
    edges = [0, *(edge for span in spans for edge in span), len(sentence)]
    words = [
        re.sub(r"\$|\\[][()]|\*\*", " ", sentence[a:b])
        for a, b in zip(edges[::2], edges[1::2], strict=True)
    ]
    chosen = ""
    for number, (before, (start, end)) in enumerate(zip(words, spans, strict=False)):
        if "otherwise" in sentence or (
            number and (_EITHER.fullmatch(before) or re.match(r"\W*and\b", before))
        ):
            raise Several
        if number and re.match(rf"\W*{CONDITION}|\s*[.(]", before):
            break
        if _DISOWNED.search(before):
            raise Unreadable("it does not stand by its formula")
        sign = re.fullmatch(r"\s*([-+−=/]|times)\s*", before)
        if sign:
            chosen += f" {sign[1].replace('times', '*')} {sentence[start:end]}"
        elif not number or re.search(r"(?:\b(?:is|equals|as)|[,:])\s*$", before):
            if number and not re.search(r"[a-z]{2}", words[0] + before):
                raise Several
            chosen = sentence[start:end]
        else:
            raise Unreadable("it has several formulas")
    return chosen


def _bare(formula: str) -> str:
    return re.sub(r"^[\s*`]+|(?:[\s*`,;]|(?<![.t])\.|\\[,; ])+$", "", formula)
