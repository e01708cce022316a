"""Reading an answer that spells out a whole number below a hundred."""

import re

from harness.grading.trees import Unreadable

_SMALL = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: value for value, word in enumerate(_SMALL)} | {
    f"{tens} {_SMALL[units]}" if units else tens: 10 * count + units
    for count, tens in enumerate(_TENS, start=2)
    for units in range(10)
}
_CHANGES_THE_NUMBER = re.compile(
    r"(?:hundred|thousand|\w+illion|dozen|point|half|halve|third|quarter|\w+(?<!mon)(?<!leng)(?<!pa)th)s?"
)
"""It matches "fifths", and not "months", "lengths" or "paths"."""


def number_in_words(text: str) -> int | None:
    """Return the value of "fifteen" or "twenty-one apples", or None if the text is not of that form."""
    words = re.findall(r"\w+", text.lower())
    count = 2 if " ".join(words[:2]) in _VALUES else 1
    value = _VALUES.get(" ".join(words[:count]))
    rest = words[count:]
    if value is None or not re.fullmatch(r"\w+(?:[ -]\w+)*\W*", text):
        return None
    if rest and _CHANGES_THE_NUMBER.fullmatch(rest[0]):
        raise Unreadable("it is in words, and no whole number below a hundred")
    has_only_a_unit = len(rest) == 1 and rest[0].endswith("s")
    return value if not rest or has_only_a_unit else None
