"""Finding the final answer in a response."""

import re

from harness.graders.tokens import formula_spans

_TAIL = 100_000
_FINAL = re.compile(r"final\s+(?:answer|result)\b[\s*_]*(?:(?:is|would be)\b)?[\s*_]*[:=]?(?:\*\*|__)?(?:\s*:)?", re.I)
_ANSWER = re.compile(r"\banswer\b[\s*_]*(?:is\b[\s*_]*:?|[:=])(?:\*\*)?|^####(?=\s*-?\d)", re.I | re.M)
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*\{")
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)


def marked_answer(response: str) -> str | None:
    """What follows the last "final answer", or else is in the last box, or else follows the last "answer is"."""
    text = visible_part(response)
    for marker in (_FINAL, _BOX, _ANSWER):
        for found in reversed(list(marker.finditer(text))[-20:]):
            rest = text[found.end() :]
            answer = _braced(rest) if marker is _BOX else _after_marker(rest)
            if answer and answer.strip():
                return answer.strip()
    return None


def visible_part(response: str) -> str:
    return _THINKING.sub("", response[-_TAIL:])


def _after_marker(rest: str) -> str | None:
    if boxes := list(_BOX.finditer(rest)):
        inside = [_braced(rest[box.end() :]) or "" for box in boxes[-2:]]
        between = rest[boxes[0].end() : boxes[-1].start()]
        return " or ".join(inside) if len(set(inside)) > 1 and re.search(r"\bor\b", between) else inside[-1]
    rest = rest.lstrip()
    spans = formula_spans(rest)
    end = next((at for at, c in enumerate(rest) if c == "\n" and not any(a <= at < b for a, b in spans)), len(rest))
    line = rest[:end]
    if line.rstrip("* ").endswith(":") or not line.strip("*_` "):  # The answer is on the next line.
        return _after_marker(rest[end:][:5000]) if rest[end:].strip() else None
    return line


def _braced(rest: str) -> str | None:
    depth = 1
    for found in re.finditer(r"\\.|[{}]", rest):
        if not (depth := depth + {"{": 1, "}": -1}.get(found[0], 0)):
            return rest[: found.start()]
    return None


def final_formula(response: str, tool_output: str = "") -> str | None:
    """The marked answer, or else the last formula, or else a tool's last line, or else one short line."""
    text = visible_part(response).strip()
    if marked := marked_answer(text):
        spans = formula_spans(marked)
        if len(spans) > 1 and re.fullmatch(r"[\W]*or[\W]*", marked[spans[0][1] : spans[1][0]]):
            return marked
        return _bare(marked[slice(*spans[0])] if spans else marked)
    if spans := formula_spans(text):
        displayed = [span for span in spans if text[: span[0]].endswith(("$$", "\\["))]
        return _bare(text[slice(*(displayed or spans)[-1])])
    if lines := tool_output.strip().splitlines():
        return _bare(lines[-1])
    return _bare(text) if 0 < len(text) < 500 and "\n" not in text else None


def _bare(formula: str) -> str:
    return re.sub(r"^[\s*`]+|(?:[\s*`,;]|(?<![.t])\.|\\[,; ])+$", "", formula)
