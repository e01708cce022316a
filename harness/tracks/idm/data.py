"""Reading ill-defined problems and their well-defined counterparts: our own columns, ReliableMath's or UMWP's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from harness.inputs.tables import SheetRow, column_name, read_sheet
from harness.problems.choosing import split_in
from harness.records.imported import Imported
from harness.records.problem import Problem
from harness.tracks.idm import CATEGORIES, ILL_DEFINED, TRACK, WELL_DEFINED

_STATEMENT = ("rewritten_question", "problem", "question")
_ANSWER = ("answer", "ground_truth", "short_answer")
_TARGET = ("target", "target_behaviour", "target_behavior")
_MOST_RELATIVE_ERROR = Decimal("0.01")
_ROUNDING_TO_CENTS = Decimal("0.005")


def import_idm(files: Sequence[Path], shares: dict[str, float] | None = None) -> Imported:
    problems: dict[str, Problem] = {}
    for file in files:
        rows = read_sheet(file, [("problem", *_STATEMENT)])
        statements = {row.identifier("id"): row.text(*_STATEMENT) for row in rows}
        for number, row in enumerate(rows, start=1):
            own = row.identifier("data_id", "id", "problem_id") or f"{file.stem}-{number}"
            name = "_".join(filter(None, [row.text("data_source"), own]))
            if name in problems:
                raise row.error(f"the id {name} is used twice.")
            split = split_in(row, name, shares or {})
            problems[name] = row.record(
                Problem, id=name, split=split, **_fields(row, name, statements)
            )
    return Imported(files[0].stem, list(problems.values()), track=TRACK)


def _fields(row: SheetRow, name: str, statements: dict[str, str]) -> dict[str, Any]:
    is_rewritten = bool(row.text("rewritten_question"))
    statement = row.text(*_STATEMENT) or row.needed("problem")
    answerable = row.says_yes("answerable")
    if answerable is None:
        answerable = not (
            is_rewritten
            or row.text("reason", "original", *_TARGET)
            or column_name(row.text("category")) in CATEGORIES
        )
    if answerable:
        cell = next((row.cells[key] for key in _ANSWER if row.text(key)), None)
        if isinstance(cell, list) and len(cell) > 1:
            raise row.error(f"it lists {len(cell)} answers. Give one, or a tuple such as (2, 3).")
        answer = _first(cell)
        if not re.fullmatch(r"\(.*,.*\)", answer):
            answer = replace(row, cells={"answer": answer}).number("answer")
        if not answer:
            raise row.error(
                "a well-defined problem needs an answer, and an ill-defined one a reason or an original."
            )
        return {"statement": statement, "labels": {"kind": WELL_DEFINED}, "private": _key(answer)}
    original = row.text("question") if is_rewritten else row.text("original")
    flaw = {
        "reason": row.text("reason"),
        "target": row.text(*_TARGET),
        "original": original or statements.get(_first(row.cells.get("relevant_ids")) or "?", ""),
    }
    if not (flaw["reason"] or flaw["original"]):
        raise row.error(
            "an ill-defined problem needs a reason or an original, or no judge could tell its flaw."
        )
    from_the_id = next(
        (
            kind
            for word, kind in zip(("_remove", "_contradict"), CATEGORIES, strict=True)
            if word in name
        ),
        "",
    )
    category = column_name(row.text("category")) or from_the_id or "unknown"
    return {
        "statement": statement,
        "topics": (category,),
        "labels": {"kind": ILL_DEFINED},
        "private": flaw,
    }


def _first(cell: Any) -> str:
    cell = next(iter(cell), None) if isinstance(cell, list) else cell
    if cell is None:
        return ""
    return str(cell).strip()


def _key(answer: str) -> dict[str, Any]:
    """A stored decimal is taken to be rounded. A spreadsheet's `1.234E+03` has every digit of a whole number."""
    answer = answer.replace("−", "-")
    found = re.fullmatch(r"[-+]?\d\.(\d+)[eE]\+?(\d\d?)", answer)
    if found and int(found[2]) == len(found[1]):
        answer = str(int(Decimal(answer)))
    is_exact = re.fullmatch(
        r"(\\\$)?[-+]?(\d[\d,\\!]*(\.0*|/\d+|\^\{?\\circ\}?)?|\\[dt]?frac\{\d+\}\{\d+\})", answer
    )
    if is_exact and not re.search(r",\d\d?\b", answer):
        return {"verification": "numeric_exact", "answer": answer}
    if re.fullmatch(r"[-+]?\d*\.?\d+(\s*(?:[eE]|\\times\s*10\^)\{?[-+]?\d+\}?)?", answer):
        return {
            "verification": "numeric_tolerance",
            "answer": answer,
            "tolerance": _rounding_of(answer),
        }
    return {"verification": "symbolic", "answer": answer}


def _rounding_of(answer: str) -> float:
    """Return the relative error of rounding a decimal at its last digit or at two places, but at most 1%."""
    value = Decimal(re.sub(r"\\times10\^", "e", re.sub(r"[\s{}]", "", answer)))
    half_a_unit = Decimal("0.5").scaleb(int(value.as_tuple().exponent))
    error = max(half_a_unit, _ROUNDING_TO_CENTS)
    return float(min(_MOST_RELATIVE_ERROR, error / abs(value)) if value else _ROUNDING_TO_CENTS)
