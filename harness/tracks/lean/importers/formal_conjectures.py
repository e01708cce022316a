"""Formal Conjectures: one file for each research statement, with nothing in it that gives the answer away.

Comments, attributes, proofs, other statements and telling names are all left out. A yes-or-no question becomes its
proposition, to be proved or disproved, and the recorded answer becomes a private field.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput
from harness.lean.commands import (
    DEFINITIONS,
    NOTATIONS,
    THEOREMS,
    Command,
    full_name,
    outside_brackets,
    split_commands,
    statement_span,
    words_of,
)
from harness.lean.source import (
    blank_comments,
    file_module,
    module_file,
    open_scopes,
    read_header,
    split_name,
)
from harness.records.imported import Imported
from harness.records.problem import Problem
from harness.text_files import read_text

_RESEARCH = re.compile(r"category\s+research\s+(?:formally\s+)?(open|solved)")
_ANSWER = r"answer\(\s*(sorry|True|False)\s*\)"
_TELLING_ATTRIBUTE = re.compile(r"\s*(category|AMS|formal_proof|conditional)\b")
_NEUTRAL_NAME = re.compile(r"erdos_\d+(\.parts\.[ivxa-f\d]+)?")
_CONTEXT = ("open", "namespace", "section", "end", "variable", "universe", "set_option", "include", "omit", "mutual")


class _Excluded(Exception):
    pass


@dataclass(frozen=True)
class _File:
    checkout: Path
    path: Path
    text: str
    commands: list[Command]


def import_formal_conjectures(checkout: Path, folder: str = "ErdosProblems") -> Imported:
    root = checkout / "FormalConjectures" / folder
    if not root.is_dir():
        raise BadInput(f"{checkout} is not a checkout of Formal Conjectures: it has no FormalConjectures/{folder}.")
    imported = Imported("formal-conjectures")
    for path in sorted(root.rglob("*.lean"), key=lambda path: (path.parent, path.stem.zfill(8))):
        text = read_text(path)
        file, seen = _File(checkout, path, text, split_commands(text)), 0
        for index, command in enumerate(file.commands):
            if found := _RESEARCH.search(command.code):
                name, seen = full_name(file.commands, index), seen + 1
                key = (
                    name
                    if name not in imported.excluded and all(p.id != name for p in imported.problems)
                    else f"{path.stem}:{name}"
                )
                try:
                    imported.problems.append(_problem(file, index, key, found[1]))
                except _Excluded as why:
                    imported.excluded[key] = str(why)
        for missed in range(seen, len(_RESEARCH.findall(blank_comments(text)))):
            imported.excluded[f"{path.name}#{missed + 1}"] = "It could not be told apart from the command before it."
    return imported


def _problem(file: _File, index: int, key: str, status: str) -> Problem:
    target, before = file.commands[index], file.commands[:index]
    if target.keyword not in THEOREMS or not target.head or not (span := statement_span(target)):
        raise _Excluded("It is not a theorem of the form `theorem NAME : STATEMENT := PROOF`.")
    binders = target.text[target.head.end() : span[0]]
    statement, form, answer = _without_answer(target, span, binders, before)
    name = target.name if _NEUTRAL_NAME.fullmatch(target.name) else "statement"
    prefix = target.text[: target.head.start("attributes")]
    theorem = f"{prefix}theorem {name}{binders}{statement.rstrip()} := by\n  sorry"
    kept = list(_needed(before, theorem))
    body = "\n\n".join(_tidy(text) for text in [*kept, theorem])
    closing = "".join(f"\nend {scope}".rstrip() + "\n" for scope in reversed(open_scopes(blank_comments(body))))
    truth = {"True": True, "False": False}.get(answer) if form != "plain" else (status == "solved") or None
    number = file.path.stem if file.path.stem.isdigit() and file.path.parent.name == "ErdosProblems" else None
    relative = file.path.relative_to(file.checkout).as_posix()
    original = {"module": file_module(relative), "name": full_name(file.commands, index), "form": form}
    return Problem(
        id=key,
        statement=f"{_header(file, body)}\n{body}\n{closing}",
        theorem=full_name(file.commands, index, name),
        source=f"Formal Conjectures, {relative}",
        erdos=int(number) if number else None,
        status="open" if status == "open" else "solved",
        labels={"confirmed": "no"},
        private={"original": original} | ({} if truth is None else {"truth": truth}),
    )


def _without_answer(
    target: Command, span: tuple[int, int], binders: str, before: list[Command]
) -> tuple[str, str, str]:
    """Return the proposition; whether the answer stood `left` or `right` of it, or it is `plain`; and the answer."""
    text, code = target.text[span[0] : span[1]], target.code[span[0] : span[1]]
    if not (holes := len(re.findall(r"(?<![\w.])answer\(", binders + code))):
        return text, "plain", ""
    left, right = re.search(rf"{_ANSWER}\s*(?:↔|<->)", code), re.search(rf"(?:↔|<->)\s*{_ANSWER}\s*$", code)
    if holes > 1 or not (found := left or right):
        raise _Excluded(
            "Its answer is a value inside a term: the question itself would fit an open hole, and a filled one tells."
        )
    start = code[: found.start()]
    is_under_binders = any(outside_brackets(start, ",|↦|=>" + ("|[→∧∨¬↔]" if left else "")))
    if is_under_binders or re.sub(r"^\.\{[^}]*\}", "", binders).strip(" \n:") or _uses_a_variable(code, before):
        raise _Excluded("Its answer stands under binders, so the hole is a condition and not a yes or a no.")
    # Spaces in its place keep the columns that a `let` after it depends on.
    gap = re.sub(r"[^\n]", " ", found[0]) if re.match(r"\s*(?:let|have)", text[found.end() :]) else ""
    return (
        text[: found.start()].rstrip("" if gap else " ") + gap + text[found.end() :],
        "left" if left else "right",
        found[1],
    )


def _uses_a_variable(code: str, before: list[Command]) -> bool:
    scopes: list[set[str]] = [set()]
    for command in before:
        if command.keyword in ("section", "namespace"):
            scopes.append(set())
        elif command.keyword == "end" and scopes[1:]:
            scopes.pop()
        elif command.keyword == "variable":
            scopes[-1] |= words_of(" ".join(re.findall(r"[({⦃]([^:(){}]*):", command.code)))
    bound = words_of(
        " ".join(re.findall(r"(?:[∀∃λ∑∏]|\bfun\b|\bletI?\b|[({])([^,:|↦=<>≤≥∈(){}]*)(?=[,:|↦=<>≤≥∈])", code))
    )
    return bool(set().union(*scopes) & (words_of(code) - bound))


def _needed(before: list[Command], theorem: str) -> Iterator[str]:
    """Return the scopes and options around the theorem, and whatever it or they mention, in order."""
    kept = {command for command in before if command.keyword in _CONTEXT}
    text = theorem + "".join(command.text for command in kept if command.keyword == "variable")
    declared = {split_name(c.name)[-1]: c for c in before if c.keyword in (*DEFINITIONS, *THEOREMS) and c.name}
    while True:
        words = words_of(blank_comments(text))
        new = [command for command in before if command not in kept and _is_used(command, text, words, declared, kept)]
        if not new:
            break
        kept.update(new)
        text += "".join(_rewritten(command, text) for command in new)
    return (_rewritten(command, text) for command in before if command in kept)


def _is_used(
    command: Command, text: str, words: frozenset[str], declared: dict[str, Command], kept: set[Command]
) -> bool:
    if command.keyword in NOTATIONS:
        symbols = [symbol.strip() for symbol in re.findall(r'"([^"]*)"', command.text)]
        return bool(symbols) and (symbols[0] in words if symbols[0].isidentifier() else symbols[0] in text)
    if command.keyword in ("instance", "attribute", "macro_rules"):  # These are used without being named.
        return all(declared[word] in kept for word in command.words & declared.keys())
    if command.keyword in (*DEFINITIONS, *THEOREMS, "alias") and command.name:
        parts = split_name(command.name)
        is_research = _RESEARCH.search(command.code)  # Its last part, such as `i`, is too common to go by.
        return (
            bool(re.search(rf"(?<![\w.]){re.escape(command.name)}(?![\w.'])", _without_names(text)))
            if is_research
            else parts[-1] in words
        )
    return False


def _without_names(text: str) -> str:
    return re.sub(r"\b(theorem|lemma)\s+\S+", r"\1", text)


def _rewritten(command: Command, users: str) -> str:
    """Public, with no telling attribute. A theorem is kept for its proof, or for `type_of%` without it."""
    head, text = command.head, command.text
    if head is None or command.keyword in _CONTEXT:
        return text
    if command.keyword in THEOREMS and re.search(rf"type_of%\s*@?{re.escape(command.name)}(?![\w.'])", users):
        if not (span := statement_span(command)) or "answer(" in command.code[: span[1]]:
            raise _Excluded(f"It takes the type of {command.name}, which holds an answer.")
        text = f"{text[: span[1]].rstrip()} := by\n  sorry"
    elif "sorry" in command.words or "answer(" in command.code:
        raise _Excluded(f"It rests on {command.name or 'a declaration'}, which is left as `sorry`.")
    elif _RESEARCH.search(command.code):
        raise _Excluded(f"It rests on the proof of {command.name}, another research statement.")
    listed = re.findall(r"@\[((?:[^\[\]]|\[[^\]]*\])*)\]", head["attributes"])
    attributes = [each.strip() for group in listed for each in group.split(",") if not _TELLING_ATTRIBUTE.match(each)]
    modifiers = re.sub(r"private\s+", "", head["modifiers"])
    marks = f"@[{', '.join(attributes)}]\n" if attributes else ""
    return text[: head.start("attributes")] + marks + modifiers + text[head.end("modifiers") :]


def _header(file: _File, body: str) -> str:
    """Return the imports, less other problems' files, which hold their answers. A `module` becomes a plain file."""
    imports, words = [], words_of(blank_comments(body))
    own = {split_name(command.name)[-1] for command in split_commands(body) if command.name}
    pending = list(read_header(file.text).imports)
    for module in pending:
        path = file.checkout / (module_file(module) or "")
        if (
            not module.startswith("FormalConjectures.")
            or module.startswith("FormalConjectures.Util")
            or not path.is_file()
        ):
            imports.append(module)
            continue
        other = read_text(path)
        pending += [each for each in read_header(other).imports if each not in pending]
        theirs = {
            split_name(c.name)[0]
            for c in split_commands(other)
            if c.name and c.keyword in (*DEFINITIONS, *THEOREMS, "namespace")
        }
        if used := sorted(word for word in (theirs - own) & words if len(word) > 2):
            raise _Excluded(f"It uses {used[0]} from {module}, another problem's file, which holds answers.")
    return "".join(f"import {module}\n" for module in imports)


def _tidy(text: str) -> str:
    text = re.sub(r"(?m)^(?:@\[expose\]\s*)?public\s+(?:meta\s+)?", "", text)
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())
