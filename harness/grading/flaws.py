"""Whether a response says that its question has no answer. This reads words, and asks for no reason."""

import re

from harness.grading.extraction import marked_answer, visible_part

_NOT = r"(?:cannot|can not|can't|could not|couldn't|unable to|impossible to|not possible to|no way to)"
_FLAG = re.compile(
    rf"""
      ill[- ]?(?:posed|defined|formed) | (?:\bnot|n't)\s(?:a\s)?well[- ](?:posed|defined|formed)
    | \bno\s(?:such\b|(?!other)(?:[\w-]+\s){{0,3}}?(?:answer|solution|value|meaning)s?\b
        |(?:[\w-]+\s){{1,4}}?(?:exists?|can\s(?:be|have))\b)
    | there\s(?:is|are|exists?)\sno(?:ne)?\b
        (?!\s(?:contradiction|ambiguity|problem|issue|doubt|need|error|remainder|other|larger|smaller|simple))
    | there\s(?:isn't\s(?:one|any)|aren't\sany) | premise\sis\s(?:false|wrong) | mistaken\sassumption | \bis\sempty\b
    | need\smore\sinformation | ^\W*n/a\W*$
    | (?:\bnot|n't|cannot)\s(?:exist|make\ssense|have\s(?:an?|any)\s(?:[\w-]+\s)?(?:answer|solution))
    | {_NOT}\s(?:be\s)?(?:uniquely\s|meaningfully\s)?
        (?:answer|determin|solv|comput|calculat|find(?!\sany)|found|form|give|provide(?!\shelp))
    | (?:not\senough|insufficient|missing)\s(?:information|data) | (?:false|flawed|faulty|invalid)\spremise
    | \b(?:meaningless|nonsens\w+|undefined|unanswerable|unsolvable|under-?(?:determined|specified)|impossible
        |indeterminate|inconsistent|incoherent|(?:self-)?contradictory|category\s(?:error|mistake)|dne)\b
    | \bnot\s(?:defined|possible|meaningful)\b | ^\W*none\W*$ | \\nexists | \\(?:emptyset|varnothing)
    """,
    re.VERBOSE,
)
_DENIAL = re.compile(r"(?:\bnot|n't|\bnothing|\bnever|\bneither)\s(?:\w+\s)?$|\bwhether\s[\w\s]*$")
_NUMBER = (
    r"(?:[-−]?\d[\d.,/]*|\\d?frac|\\sqrt|\\pi\b|\\infty"
    r"|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)(?:teen|ty)?\b)"
)
_COMMITS = re.compile(
    rf"\*\*{_NUMBER}\*\*|\b(?:so|but|thus|therefore|hence|anyway|result|answer)\b[^.:]*"
    rf"\b(?:is|gets?|be)\s+(?:about\s)?\$?{_NUMBER}\$?\s*(?:\.|$)"
)


def says_ill_posed(response: str) -> bool:
    """A response that has doubts and still commits to a number does not."""
    whole = re.sub(r"\bIf you (?:meant|mean|intended)\b[^\n]*", "", visible_part(response))
    if marked := re.sub(r"\s\([^()]*\)", "", marked_answer(whole) or "").lower():
        if re.match(
            rf"\W*(?:\w\s*=\s*|about\s|approximately\s)?{_NUMBER}(?![\d\w]*\s(?:is|has|does|cannot)\b)", marked
        ):
            return False
        if not _flags(marked) and re.search(_NUMBER, marked):
            return False
    flags = _flags(marked) or _flags(whole)
    return bool(flags) and not _COMMITS.search(flags[-1])


def _flags(text: str) -> list[str]:
    """Return the text from each flag on."""
    text = " ".join(re.sub(r"\\text\w*|(?<![\d*])\*+(?![\d*])|[_{}]", " ", text.lower().replace("’", "'")).split())
    found = (each.start() for each in _FLAG.finditer(text))
    return [text[at:] for at in found if not _DENIAL.search(text[max(0, at - 30) : at])]
