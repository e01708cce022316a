"""Grading a file of stored responses."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.grading.grade import Grade, Key, grade
from harness.sheets import SheetRow, read_sheet


def grade_file(path: Path) -> Iterator[tuple[Any, Grade]]:
    """Yield each row's id and grade, in order. A bad row is refused before any is graded."""
    rows = read_sheet(path, [("id",), ("response",), ("verification",)])
    work = [(_key(row), row.text("prompt"), row.text("response")) for row in rows]
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        yield from zip((row.cells["id"] for row in rows), pool.map(lambda each: grade(*each), work), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def key_in(row: SheetRow) -> Key:
    read = row.text if (verification := row.text("verification").lower()) == "ill_posed" else row.number
    try:
        return Key.read(verification, read("gold_answer"), row.text("tolerance"))
    except ValueError as error:
        raise row.error(f"{error}.") from None


def _key(row: SheetRow) -> Key:
    row.needed("id")
    if "response" not in row.cells or isinstance(row.cells["response"], list | dict):
        raise row.error("it has no response as text.")
    return key_in(row)
