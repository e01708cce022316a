"""Reading which option of a multiple-choice question an answer names."""

import re

_MARKUP = re.compile(r"\\(?:text\w*|mbox|math(?:rm|bf))\s*\{([^{}]*)\}|\\[,;:! ]|\\q?quad|\*\*|\$")
_STORED = re.compile(r"([A-E])|\(([A-Ea-e])\)")
_INTRODUCTION = r"(?i:(?:the )?(?:(?:correct|right) )?(?:option|choice)(?: is)?:? )"
_NAMED = re.compile(
    rf"(?:{_INTRODUCTION}?(?:\((?P<enclosed>[A-Ea-e])\)|(?P<labelled>[A-E])(?:\)|[.:](?= )))"
    rf"|{_INTRODUCTION}(?P<bare>[A-E])\b(?![^.,:]))"
    r"(?P<rest>[ .,:].*)?"
)
_DOUBT = re.compile(
    r"\([A-Ea-e]\)|\b[A-E]\b|(?i:\b(?:or|not|wrong|incorrect|false)\b|n't)|^ [-+*/^=] "
)
"""What follows the letter is taken for the option's own text, unless it has one of these."""


def stored_choice(gold: str) -> str | None:
    """Return the letter of a stored answer such as `B` or `(b)`, as a capital."""
    found = _STORED.fullmatch(_plain(gold))
    return (found[1] or found[2]).upper() if found else None


def named_choice(answer: str) -> str | None:
    """Return the letter of an answer such as `(B) 42`, `B) 42` or `Option B`, as a capital."""
    found = _NAMED.fullmatch(_plain(answer))
    if not found or _DOUBT.search(found["rest"] or ""):
        return None
    return (found["enclosed"] or found["labelled"] or found["bare"]).upper()


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub(r" \1 ", text).split())
