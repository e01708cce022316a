"""Taking Formal Conjectures' `answer(…)` out of a statement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from harness.errors import BadInput
from harness.lean.source.commands import (
    Command,
    binder_names,
    closing_bracket,
    outside_brackets,
    words_of,
)
from harness.lean.source.scanner import NAME, split_name

_YES_OR_NO = r"answer\(\s*(sorry|True|False)\s*\)"
_MARK = r"(?<![\w.])answer\("
_BINDER = re.compile(
    r"(?:[∀∃λ∑∏⋃⋂⨆⨅][ᶠᵉ!']?|\bfun\b|\bletI?\b|\{(?=[^{}]*\|))((?:(?!:=|=>)[^,|↦])*+)"
)
HOLE = "theAnswer"


class Form(StrEnum):
    """How a statement holds its answer."""

    PLAIN = "plain"
    """It has none."""
    LEFT = "left"
    """A yes or no stands on this side of an equivalence."""
    RIGHT = "right"
    VALUE = "value"
    """A value stands in it, and is now called `HOLE`."""


@dataclass(frozen=True)
class Unmarked:
    proposition: str
    form: Form = Form.PLAIN
    answer: str = ""
    parameters: Sequence[str] = ()
    """The theorem's own variables, on which a value may depend."""


def without_answer(
    target: Command, span: tuple[int, int], binders: str, before: Sequence[Command]
) -> Unmarked:
    text = target.text[span[0] : span[1]]
    code = target.code[span[0] : span[1]]
    marks = len(re.findall(_MARK, binders + code))
    if not marks:
        return Unmarked(text)
    if marks > 1:
        raise BadInput("It has several answers.")
    if not re.search(_MARK, code):
        raise BadInput("Its answer stands in a hypothesis.")
    own = binder_names(binders)
    if "_" in own:
        raise BadInput("Its answer may depend on a hypothesis that has no name.")
    free = _free_names(binders + code) - set(own)
    parameters = [*sorted(_variables([*before, target]) & free), *own]
    left = re.search(rf"{_YES_OR_NO}\s*(?:↔|<->)", code)
    right = re.search(rf"(?:↔|<->)\s*{_YES_OR_NO}\s*$", code)
    found = left or right
    if parameters or "[" in binders or not found:
        return _with_a_hole(text, code, parameters)
    if any(outside_brackets(code[: found.start()], ",|↦|=>" + ("|[→∧∨¬↔]" if left else ""))):
        raise BadInput("Its yes or no stands under a quantifier or a connective.")
    end = closing_bracket(code, found.start())
    around = code[: found.start()] + code[end:]
    if end < len(code) and around.strip("() \n"):
        raise BadInput("Its equivalence is only a part of the statement.")
    # Spaces in its place keep the columns that a `let` after it depends on.
    if re.match(r"\s*(?:let|have)", text[found.end() :]):
        gap = re.sub(r"[^\n]", " ", found[0])
    else:
        gap = ""
    proposition = text[: found.start()].rstrip("" if gap else " ") + gap + text[found.end() :]
    return Unmarked(proposition, Form.LEFT if left else Form.RIGHT, found[1])


def _with_a_hole(text: str, code: str, parameters: Sequence[str]) -> Unmarked:
    """The value is chosen before any variable that the proposition itself binds, so it must not depend on one."""
    mark = next(re.finditer(_MARK, code))
    end = closing_bracket(code, mark.end())
    answer = text[mark.end() : end].strip()
    after = code[end + 1 : closing_bracket(code, end + 1)]
    is_a_function = after.lstrip().startswith(":") and "→" in after
    for binder in _BINDER.finditer(code, 0, mark.start()):
        if closing_bracket(code, binder.start() + 1) < mark.start():
            continue
        bound = set(binder_names(binder[1]))
        if answer != "sorry":
            bound &= _free_names(answer)
        elif is_a_function or not binder[0].startswith(("∀", "λ", "fun", "{")):
            continue
        if bound:
            raise BadInput(f"Its answer may depend on {min(bound)}, which the proposition binds.")
    if answer in ("True", "False") and not parameters:
        raise BadInput("Its yes or no is not one side of an equivalence.")
    proposition = text[: mark.start()] + HOLE + text[end + 1 :]
    return Unmarked(proposition, Form.VALUE, "" if answer == "sorry" else answer, parameters)


def _variables(commands: Sequence[Command]) -> set[str]:
    """Return the section variables of the last command, which may have a `variable … in` of its own."""
    scopes: list[set[str]] = [set()]
    for command in commands:
        prefix = command.code[: command.head.start("attributes")] if command.head else ""
        if command.keyword in ("section", "namespace"):
            scopes.append(set())
        elif command.keyword == "end" and scopes[1:]:
            scopes.pop()
        elif command.keyword == "variable" or (
            command is commands[-1] and "variable" in words_of(prefix)
        ):
            declared = command.code if command.keyword == "variable" else prefix
            without_instances = re.sub(r"\[[^\]]*\]", "", declared)
            scopes[-1] |= words_of(" ".join(re.findall(r"[({⦃]([^:(){}]*):", without_instances)))
        if command.keyword == "include" or (
            command is commands[-1] and "include" in words_of(prefix)
        ):
            scopes[-1].add("")
    variables = set().union(*scopes)
    if "" in variables:
        raise BadInput("Its answer may depend on a hypothesis that `include` adds.")
    return variables


def _free_names(code: str) -> set[str]:
    """Return the names that no binder binds. A binder reaches to the end of the bracket that it stands in."""
    scopes = [
        (binder_names(found[1]), found.start(), closing_bracket(code, found.start() + 1))
        for found in _BINDER.finditer(code)
    ]
    return {
        name
        for found in re.finditer(NAME, code)
        for name in split_name(found[0])[:1]
        if not any(name in names and start <= found.start() < end for names, start, end in scopes)
    }
