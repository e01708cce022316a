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
    r"point|plus|minus|less|(?:(?:hundred|thousand|\w+illion)(?:th)?|dozen|half|halve|third|quarter"
    r"|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie)th)s?"
)


def number_in_words(text: str) -> tuple[int, str] | None:
    """Return the value and the unit of "fifteen" or "twenty-one apples", or None if the text is not of that form."""
    words = re.findall(r"\w+", text.lower())
    count = 2 if " ".join(words[:2]) in _VALUES else 1
    value = _VALUES.get(" ".join(words[:count]))
    rest = words[count:]
    if value is None or not re.fullmatch(r"\w+(?:[ -]\w+)*\W*", text):
        return None
    if not rest:
        return value, ""
    if _CHANGES_THE_NUMBER.fullmatch(rest[0]) or f"-{rest[0]}" in text.lower():
        raise Unreadable("it is in words, and no whole number below a hundred")
    has_only_a_unit = len(rest) == 1 and rest[0].endswith("s")
    return (value, rest[0]) if has_only_a_unit else None
