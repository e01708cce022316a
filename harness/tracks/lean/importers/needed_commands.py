"""Choosing the commands of a Formal Conjectures file that one of its statements needs."""

import re
from collections.abc import Iterator

from harness.errors import BadInput
from harness.lean.source.commands import (
    NOTATIONS,
    Command,
    bound_words,
    outside_brackets,
    statement_span,
    words_of,
)
from harness.lean.source.declarations import DEFINITIONS, THEOREMS
from harness.lean.source.scanner import blank_comments, split_name

RESEARCH = re.compile(r"category\s+research\s+(?:formally\s+)?(open|solved)")
_TELLING_ATTRIBUTE = re.compile(r"\s*(category|AMS|formal_proof|conditional)\b")
_CONTEXT = (
    "open",
    "namespace",
    "section",
    "end",
    "variable",
    "universe",
    "set_option",
    "include",
    "omit",
    "mutual",
)


def needed_commands(before: list[Command], theorem: str, answer: str) -> list[str]:
    """Return the texts of the commands `before` that the theorem needs.

    A definition that cannot be kept is left out if it only shares its name with one of the theorem's variables.
    """
    try:
        return list(_needed(before, theorem, answer))
    except BadInput:
        variables = bound_words(blank_comments(theorem))
        others = [
            each for each in before if each.keyword not in DEFINITIONS or each.name not in variables
        ]
        return list(_needed(others, theorem, answer))


def _needed(before: list[Command], theorem: str, answer: str) -> Iterator[str]:
    """Return the scopes and options around the theorem, and whatever it or they mention, in order."""
    kept = {command for command in before if command.keyword in _CONTEXT}
    text = theorem + "".join(command.text for command in kept if command.keyword == "variable")
    declared = {
        split_name(c.name)[-1]: c
        for c in before
        if c.keyword in (*DEFINITIONS, *THEOREMS) and c.name
    }
    while True:
        words = words_of(blank_comments(text))
        new = [
            command
            for command in before
            if command not in kept and _is_used(command, text, words, declared, kept)
        ]
        if not new:
            break
        kept.update(new)
        text += "".join(_rewritten(command, text) for command in new)
    telling = [word for word in words_of(answer) if word in declared and declared[word] not in kept]
    if telling:
        raise BadInput(f"Its answer uses {min(telling)}, whose definition would give it away.")
    return (_rewritten(command, text) for command in before if command in kept)


def _is_used(
    command: Command,
    text: str,
    words: frozenset[str],
    declared: dict[str, Command],
    kept: set[Command],
) -> bool:
    if command.keyword in NOTATIONS:
        symbols = [symbol.strip() for symbol in re.findall(r'"([^"]*)"', command.text)]
        return bool(symbols) and (
            symbols[0] in words if symbols[0].isidentifier() else symbols[0] in text
        )
    about = _applies_to(command)
    if about is not None and all(declared[word] in kept for word in about & declared.keys()):
        return True
    if command.keyword == "attribute" and "instance" in command.words:
        named = [declared[word] for word in command.words & declared.keys()]
        return all(
            declared[word] in kept
            for each in named
            for word in _in_its_type(each) & declared.keys()
        )
    if command.keyword in (*DEFINITIONS, *THEOREMS, "alias") and command.name:
        parts = split_name(command.name)
        # Its last part, such as `i`, is too common to go by.
        is_research = RESEARCH.search(command.code)
        if is_research:
            return bool(
                re.search(rf"(?<![\w']){re.escape(command.name)}(?![\w.'])", _without_names(text))
            )
        return parts[-1] in words
    return False


def _applies_to(command: Command) -> frozenset[str] | None:
    """For a command that takes effect without being named, return the words for what it is about."""
    is_marked = command.head and "instance" in words_of(command.head["attributes"])
    if command.keyword == "instance" or is_marked:
        return _in_its_type(command)
    if command.keyword in ("attribute", "macro_rules", "deriving", "export"):
        return command.words
    return None


def _in_its_type(command: Command) -> frozenset[str]:
    body = next(outside_brackets(command.code, r":=|\bwhere\b"), None)
    return words_of(command.code[: body.start() if body else None]) - set(
        split_name(command.name)[-1:]
    )


def _without_names(text: str) -> str:
    return re.sub(r"\b(theorem|lemma)\s+\S+", r"\1", text)


def _rewritten(command: Command, users: str) -> str:
    """Return the command's text, made public and without the attributes that would give an answer away.

    A theorem keeps its proof, unless `users` take its type with `type_of%`.
    """
    head = command.head
    text = command.text
    if head is None or command.keyword in _CONTEXT:
        return text
    if command.keyword in THEOREMS and re.search(
        rf"type_of%\s*@?(?:\w+\.)*{re.escape(command.name)}(?![\w.'])", users
    ):
        span = statement_span(command)
        if not span or "answer(" in command.code[: span[1]]:
            raise BadInput(f"It takes the type of {command.name}, which holds an answer.")
        text = f"{text[: span[1]].rstrip()} := by\n  sorry"
    elif "sorry" in command.words or "answer(" in command.code:
        raise BadInput(f"It rests on {command.name or 'a declaration'}, which is left as `sorry`.")
    elif RESEARCH.search(command.code):
        raise BadInput(f"It rests on the proof of {command.name}, another research statement.")
    listed = re.findall(r"@\[((?:[^\[\]]|\[[^\]]*\])*)\]", head["attributes"])
    attributes = [
        each.strip()
        for group in listed
        for each in group.split(",")
        if not _TELLING_ATTRIBUTE.match(each)
    ]
    modifiers = re.sub(r"private\s+", "", head["modifiers"])
    marks = f"@[{', '.join(attributes)}]\n" if attributes else ""
    return text[: head.start("attributes")] + marks + modifiers + text[head.end("modifiers") :]
