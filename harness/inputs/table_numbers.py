"""Numbers as spreadsheets write them: with a decimal point or a decimal comma, and with or without groups."""

import re
from decimal import Decimal

_DECIMAL_COMMA = re.compile(
    r'(?m)(?:^|[;\t|])"?-?(?:0,\d+|\d[\d. \xa0\u202f]*,(?:\d\d?|\d{4,}))"?(?:$|[;\t|])'
)
_SURELY_A_COMMA = re.compile(
    r'(?m)(?:^|[\t|])"?-?(?:0|\d+(?:[. \xa0\u202f]\d{3})+),\d+"?(?:$|[\t|])'
)
_PERHAPS_A_COMMA = ",?"
"""The only cells with a comma are such as `1,2`, which could be lists."""


def decimal_mark_of(table: str, separator: str) -> str | None:
    """Return None if the table's text does not show which mark it uses."""
    if separator != "," and _DECIMAL_COMMA.search(table):
        return "," if separator == ";" or _SURELY_A_COMMA.search(table) else _PERHAPS_A_COMMA
    return None if separator == ";" else "."


def plain_number(cell: str, decimal_mark: str | None) -> str:
    """Return a number with a decimal point and no groups, or a formula as it stands. Doubt raises `ValueError`."""
    text = re.sub(r"^([\d.,]+)-$", r"-\1", cell)
    if re.fullmatch(r"(?i)nan|n/a|#[A-Z/0]+[?!]?|\([\d.,]+\)", text):
        raise ValueError(f"{text!r}, which is not a number")
    if decimal_mark is None and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(
            f"{text}, where the comma may mark thousands or decimals. Write it without"
        )
    if decimal_mark == _PERHAPS_A_COMMA and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
        raise ValueError(
            f"{text}, where the point may mark thousands or decimals, since other cells have a comma. Write it without"
        )
    if decimal_mark in (",", _PERHAPS_A_COMMA) and re.fullmatch(
        r"-?(\d+|[1-9]\d{0,2}([.\s]\d{3})+)(,\d+)?(E[-+]\d+)?", text
    ):
        return re.sub(r"[.\s]", "", text).replace(",", ".")
    if re.fullmatch(r"-?[1-9]\d{0,2}([,\s]\d{3})+(\.\d+)?", text):
        return re.sub(r"[,\s]", "", text)
    return text


def plain_amount(cell: str) -> str:
    """Return money or hours with a decimal point, and with any unit kept.

    Such a cell is never a list or a formula, so it shows its own decimal mark. `1,234` is a thousand and more.
    """
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell)
    if re.search(r"\d,(\d\d?|\d{4,})(?![\d,.])|\.\d{3},\d|(?<![\d.])0,\d", text):
        text = text.replace(".", "").replace(",", ".")
    if re.fullmatch(r"\d+(\.\d+)?[eE][+-]?\d\d?", text):
        return format(Decimal(text), "f")
    return text
