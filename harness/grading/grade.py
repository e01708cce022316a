"""Grading one response against a stored answer, with no model."""

import re
from dataclasses import dataclass
from typing import Any, Literal, get_args

from harness.grading.tokens import THOUSANDS_COMMA
from harness.grading.worker import run_limited

REVISION = 3
"""Increase this whenever a response could get another verdict. Each mark records the revision that gave it."""

Verification = Literal["numeric_exact", "numeric_tolerance", "symbolic", "ill_posed"]

_THOUSANDS = rf"(?:{THOUSANDS_COMMA}|\\,)(?=\d{{3}})"
_PLAIN_NUMBER = (
    rf"[\\$]*[-−]?(?:[\d.,]|{_THOUSANDS})*\d(?:[eE][-+]\d\d+)?[\\%$]*(?: [a-zA-Z]{{2,}})?"
)


@dataclass(frozen=True)
class Key:
    """A stored answer, and how to verify against it."""

    verification: str
    answer: str = ""
    tolerance: float = 0
    """Relative to the answer, or absolute if that is zero."""

    @classmethod
    def read(cls, verification: Any, answer: Any, tolerance: Any) -> "Key":
        """Read a user's cells, or raise `ValueError` with a sentence that says what is wrong.

        If no verification is named, it is inferred from the answer and the tolerance.
        """
        kind = str(verification or "").strip().lower()
        text = "" if answer is None else str(answer).strip()
        if not kind:
            is_a_number = re.fullmatch(_PLAIN_NUMBER, text)
            has_a_tolerance = tolerance not in (None, "")
            if has_a_tolerance:
                kind = "numeric_tolerance"
            else:
                kind = "numeric_exact" if is_a_number else "symbolic"
        if kind not in get_args(Verification):
            raise ValueError(
                f"the verification {kind!r} is not one of {', '.join(get_args(Verification))}"
            )
        if not text and kind != "ill_posed":
            raise ValueError("the gold answer is missing")
        if kind != "numeric_tolerance":
            return cls(kind, text)
        try:
            written = str(tolerance).strip().replace(",", ".")
            share = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
        except ValueError:
            share = -1
        if not 0 <= share < float("inf"):
            raise ValueError(
                f"numeric_tolerance needs a tolerance of zero or more, and it is {tolerance!r}"
            )
        return cls(kind, text, share)


@dataclass(frozen=True)
class Grade:
    """The verdict on a response. `correct` is None if it could not be decided, which is not the same as wrong."""

    correct: bool | None
    symbolic: bool | None = None
    numeric: bool | None = None
    answer: str | None = None
    """As found in the response."""
    why: str = ""


def grade(key: Key, question: str, response: str, tool_output: str = "") -> Grade:
    """Grade a response. This blocks while a worker does it."""
    from harness.grading.verifiers import verify

    fields = run_limited(
        verify, key.verification, key.answer, key.tolerance, question, response, tool_output
    )
    if fields:
        return Grade(**fields)
    return Grade(None, why="It could not be decided within the limits.")
