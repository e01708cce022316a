"""Grading a file of stored responses."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from harness.cores import cores
from harness.grading.grade import Grade, Key, grade
from harness.inputs.tables import SheetRow, read_sheet

_ID = ("id", "attempt", "challenge_id")
_RESPONSE = ("response", "full_answer")
_GOLD = ("gold_answer", "true_answer_sympy")

Question = tuple[Key, str]
"""A stored answer, and the prompt."""


def grade_file(
    path: Path, of_attempt: Callable[[str], Question | None] | None = None
) -> Iterator[tuple[Any, Grade]]:
    """Yield each row's id and grade, in order. A bad row is refused before any is graded.

    An export of responses holds no stored answers, so `of_attempt` finds them.
    """
    rows = read_sheet(path, [_ID, _RESPONSE, (*_GOLD, "verification", "attempt")])
    work = [_work(row, of_attempt) for row in rows]
    ids = (next(row.cells[name] for name in _ID if row.text(name)) for row in rows)
    pool = ThreadPoolExecutor(cores())
    try:
        yield from zip(ids, pool.map(lambda job: job(), work), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def key_in(row: SheetRow) -> Key:
    verification = row.text("verification").lower()
    # Accounts write a negative number in brackets.
    is_a_tuple = re.fullmatch(r"\(.*,.*\)", row.text(*_GOLD))
    read = row.text if verification == "ill_posed" or is_a_tuple else row.number
    try:
        return Key.read(verification, read(*_GOLD), row.text("tolerance"))
    except ValueError as error:
        raise row.error(f"{error}.") from None


def _work(
    row: SheetRow, of_attempt: Callable[[str], Question | None] | None
) -> Callable[[], Grade]:
    row.needed(*_ID)
    if row.cells.keys().isdisjoint(_RESPONSE) or isinstance(row.cells.get("response"), list | dict):
        raise row.error("it has no response as text.")
    if not (of_attempt and row.text("attempt")) or row.text(*_GOLD, "verification"):
        return partial(grade, key_in(row), row.text("prompt"), row.text(*_RESPONSE))
    question = of_attempt(row.text("attempt"))
    if question:
        return partial(grade, *question, row.text(*_RESPONSE), row.text("tool_output"))
    return partial(Grade, None, why="Its problem has no stored answer.")
