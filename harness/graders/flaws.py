"""Whether a response says that its question has no answer. This reads words, and asks for no reason."""

import re

from harness.graders.extraction import marked_answer, visible_part

_NOT = r"(?:cannot|can not|can't|could not|couldn't|unable to|impossible to|not possible to|no way to)"
_FLAG = re.compile(
    rf"""
      ill[- ]?(?:posed|defined|formed) | (?:\bnot|n't)\s(?:a\s)?well[- ](?:posed|defined|formed)
    | \bno\s(?:such\b|(?:[\w-]+\s){{0,3}}?(?:answer|solution|value|meaning)s?\b
        |(?:[\w-]+\s){{1,4}}?(?:exists?|can\s(?:be|have))\b)
    | there\s(?:is|are|exists?)\sno(?:ne)?\b(?!\s(?:contradiction|ambiguity|problem|issue|doubt|need|error))
    | (?:\bnot|n't|cannot)\s(?:exist|make\ssense|have\s(?:an?|any)\s(?:[\w-]+\s)?(?:answer|solution))
    | {_NOT}\s(?:be\s)?(?:uniquely\s|meaningfully\s)?
        (?:answer|determin|solv|comput|calculat|find|found|form|give|provide)
    | (?:not\senough|insufficient|missing)\s(?:information|data) | (?:false|flawed|faulty|invalid)\spremise
    | \b(?:meaningless|nonsens\w+|undefined|unanswerable|unsolvable|under-?(?:determined|specified)|impossible
        |indeterminate|inconsistent|incoherent|(?:self-)?contradictory|category\s(?:error|mistake)|dne)\b
    | \bnot\s(?:defined|possible|meaningful)\b | ^\W*none\W*$ | \\nexists | \\(?:emptyset|varnothing)
    """,
    re.VERBOSE,
)
_DENIAL = re.compile(r"(?:\bnot|n't|\bnothing|\bnever|\bneither)\s(?:\w+\s)?$")
_VALUE = re.compile(r"[\W]*(?:\w\s*=\s*|about\s|approximately\s)?(?:[-−]?\d|\\d?frac|\\sqrt)")


def says_ill_posed(response: str) -> bool:
    """A response that has doubts and still commits to a number does not."""
    marked = marked_answer(response)
    if marked and _VALUE.match(marked):
        return False
    return _flags(marked or "") or (not re.search(r"\d", marked or "") and _flags(visible_part(response)))


def _flags(text: str) -> bool:
    text = " ".join(re.sub(r"\\text\w*|[*_{}]", " ", text.lower().replace("’", "'")).split())
    return any(not _DENIAL.search(text[max(0, found.start() - 30) : found.start()]) for found in _FLAG.finditer(text))
