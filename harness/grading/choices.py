"""Reading which option of a multiple-choice question an answer names."""

import re

from harness.grading.trees import Unreadable

_MARKUP = re.compile(r"\\(?:text\w*|mbox|math(?:rm|bf))\s*\{([^{}]*)\}|\\[,;:! ]|\\q?quad|\*\*|\$")
_STORED = re.compile(r"([A-E])|\(([A-Ea-e])\)")
_INTRODUCTION = r"(?i:(?:the )?(?:(?:correct|right) )?(?:option|choice)(?: is)?:? )"
_NAMED = re.compile(
    rf"(?:{_INTRODUCTION}?(?:\((?P<enclosed>[A-Ea-e])\)|(?P<labelled>[A-E])(?:\)|[.:](?= )))"
    rf"|{_INTRODUCTION}(?P<bare>[A-E])\b(?![^.,:]))"
    r"(?P<rest>[ .,:].*)?"
)
_UNSIGNED_NUMBER = re.compile(r"\d+(?:[.,/]\d+)*")


def stored_choice(gold: str) -> str | None:
    """Return the letter of a stored answer such as `B` or `(b)`, as a capital."""
    found = _STORED.fullmatch(_plain(gold))
    return (found[1] or found[2]).upper() if found else None


def named_choice(answer: str, question: str) -> str | None:
    """Return the letter of an answer such as `(B) 42`, `B) 42` or `Option B`, as a capital.

    Only a number or the option's own text may follow the letter. Anything else could reject the option, or be the rest
    of a formula.
    """
    found = _NAMED.fullmatch(_plain(answer))
    if not found:
        return None
    letter = (found["enclosed"] or found["labelled"] or found["bare"]).upper()
    rest = (found["rest"] or "").strip(" .,:")
    if not rest or _UNSIGNED_NUMBER.fullmatch(rest):
        return letter
    _, *after_its_labels = re.split(rf"(?i)(?<!\S)\(?{letter}[).:]", _plain(question))
    if any(_squeezed(text).startswith(_squeezed(rest)) for text in after_its_labels):
        return letter
    if after_its_labels:
        raise Unreadable("what follows the option's letter is not the option's text")
    return None


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub(r" \1 ", text).split())


def _squeezed(text: str) -> str:
    return re.sub(r"[\s{}]", "", text).lower()
