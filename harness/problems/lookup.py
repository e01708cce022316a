"""Turning `PROBLEM` on a command line into a statement."""

from dataclasses import dataclass
from pathlib import Path

from harness.files import read_text


@dataclass(frozen=True)
class Statement:
    text: str
    theorem: str | None = None
    axioms: tuple[str, ...] = ()


def statement_of(problem: str) -> Statement:
    """A file's text, or the statement of a shipped problem with that id."""
    if problem.endswith(".lean") or Path(problem).is_file():
        return Statement(read_text(Path(problem)))
    from harness.problems.sets import find_problem  # Slow to import, and not needed for a file.

    return find_problem(problem).in_lean
