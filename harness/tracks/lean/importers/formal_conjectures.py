"""Formal Conjectures: one file for each research statement, with nothing in it that gives the answer away.

Comments, attributes, proofs, other statements and telling names are all left out. A yes-or-no question becomes its
proposition, to be proved or disproved. A value to be found becomes a hole. The recorded answer becomes a private
field, and so do the comments that state the problem in words, since they often give the answer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput
from harness.files import JsonObject
from harness.inputs.text_files import read_text
from harness.lean.source.commands import (
    Command,
    full_name,
    split_commands,
    statement_span,
    words_of,
)
from harness.lean.source.declarations import DEFINITIONS, THEOREMS, closing_lines
from harness.lean.source.scanner import (
    blank_comments,
    doc_comments,
    file_module,
    join_name,
    module_file,
    read_header,
    split_name,
)
from harness.records.imported import Imported
from harness.records.problem import Problem
from harness.tracks.lean.importers.answer_marks import HOLE, Form, Unmarked, without_answer
from harness.tracks.lean.importers.needed_commands import RESEARCH, needed_commands

_NEUTRAL_NAME = re.compile(r"erdos_\d+(\.parts\.[ivxa-f\d]+)?")
# The original leaves the answer's type to Lean, and so do these.
_WITH_A_HOLE = """{prefix}noncomputable def {question}{binders} := fun {hole} => ({proposition} : Prop)
abbrev DomainOf {{α : Sort _}} (_ : α → Prop) := α
{prefix}noncomputable abbrev solution{binders} : DomainOf {asked} := {answer}
{prefix}theorem {name}{binders} : {asked} {solved} := by
  sorry"""
_FOR_ANY_ANSWER = (
    "{prefix}theorem {name}{binders} : ∀ {hole}, ({proposition} : Prop) := by\n  sorry"
)


@dataclass(frozen=True)
class _File:
    checkout: Path
    path: Path
    text: str
    commands: list[Command]
    doc_comments: dict[int, str]
    """By their positions."""
    gives_answers: bool


def import_formal_conjectures(
    checkout: Path, folder: str = "ErdosProblems", *, gives_answers: bool = False
) -> Imported:
    root = checkout / "FormalConjectures" / folder
    if not root.is_dir():
        raise BadInput(
            f"{checkout} is not a checkout of Formal Conjectures: it has no FormalConjectures/{folder}."
        )
    imported = Imported("formal-conjectures")
    for path in sorted(root.rglob("*.lean"), key=lambda path: (path.parent, path.stem.zfill(8))):
        with imported.leaving_out_if_unusable(path.name):
            text = read_text(path)
            commands = split_commands(text)
            _add(imported, _File(checkout, path, text, commands, doc_comments(text), gives_answers))
    return imported


def _add(imported: Imported, file: _File) -> None:
    seen = 0
    for index, command in enumerate(file.commands):
        found = RESEARCH.search(command.code)
        if found:
            name = full_name(file.commands, index)
            seen += 1
            is_taken = name in imported.excluded or any(
                problem.id == name for problem in imported.problems
            )
            key = f"{file.path.stem}:{name}" if is_taken else name
            with imported.leaving_out_if_unusable(key):
                stated = _Stated.read(file, index)
                imported.problems.append(_problem(stated, key, found[1]))
                if stated.unmarked.form is Form.VALUE:
                    imported.comparable[key] = stated.file_with(stated.filled_in(_FOR_ANY_ANSWER))
    for missed in range(seen, len(RESEARCH.findall(blank_comments(file.text)))):
        imported.excluded[f"{file.path.name}#{missed + 1}"] = (
            "It could not be told apart from the command before it."
        )


@dataclass(frozen=True)
class _Stated:
    """One research statement, with its answer taken out."""

    file: _File
    index: int
    name: str
    """One that does not hint at the answer."""
    prefix: str
    """What applies to this command alone, such as `open Nat in`."""
    binders: str
    """With the colon after them."""
    unmarked: Unmarked
    source_text: str

    @classmethod
    def read(cls, file: _File, index: int) -> "_Stated":
        target = file.commands[index]
        before = file.commands[:index]
        head = target.head
        if target.keyword not in THEOREMS or not head or not (span := statement_span(target)):
            raise BadInput("It is not a theorem of the form `theorem NAME : STATEMENT := PROOF`.")
        binders = target.text[head.end() : span[0]]
        return cls(
            file=file,
            index=index,
            name=_neutral_name(target, before),
            prefix=target.text[: head.start("attributes")],
            binders=binders,
            unmarked=without_answer(target, span, binders, before),
            source_text=_source_text(file, target.start + head.start("keyword")),
        )

    @property
    def theorem(self) -> str:
        if self.unmarked.form is Form.VALUE:
            return self.filled_in(_WITH_A_HOLE)
        proposition = self.unmarked.proposition.rstrip()
        return f"{self.prefix}theorem {self.name}{self.binders}{proposition} := by\n  sorry"

    def filled_in(self, template: str) -> str:
        """Return the commands for a statement with a value in it. The hole takes the theorem's parameters."""
        question = ".".join([*split_name(self.name)[:-1], "question"])
        arguments = "".join(f" ({name} := {name})" for name in self.unmarked.parameters)
        given = self.unmarked.answer if self.file.gives_answers else ""
        return template.format(
            prefix=self.prefix,
            name=self.name,
            binders=self.binders.removesuffix(":").rstrip(),
            question=question,
            hole=HOLE,
            proposition=self.unmarked.proposition.rstrip(),
            asked=f"({question}{arguments})" if arguments else question,
            solved=f"(solution{arguments})" if arguments else "solution",
            answer=given or "sorry",
        )

    def file_with(self, theorem: str) -> str:
        """Return a whole file that ends with `theorem`. What it uses of other problems' files is copied in."""
        before = self.file.commands[: self.index]
        answer = self.unmarked.answer if self.unmarked.form is Form.VALUE else ""
        imports, other_files = _imports_of(self.file)
        kept = needed_commands(before, theorem, answer)
        borrowed = _borrowed(other_files, "\n".join([*kept, theorem]))
        if borrowed:
            kept = needed_commands([*borrowed, *before], theorem, answer)
        header = "".join(f"import {module}\n" for module in imports)
        body = "\n\n".join(_tidy(text) for text in [*kept, theorem])
        closing = "".join(f"\n{line}\n" for line in closing_lines(body).splitlines())
        return f"{header}\n{body}\n{closing}"


def _problem(stated: _Stated, key: str, status: str) -> Problem:
    file = stated.file
    relative = file.path.relative_to(file.checkout).as_posix()
    has_a_number = file.path.stem.isdigit() and file.path.parent.name == "ErdosProblems"
    original: JsonObject = {
        "module": file_module(relative),
        "name": full_name(file.commands, stated.index),
        "form": stated.unmarked.form.value,
    }
    if stated.unmarked.parameters:
        original["parameters"] = list(stated.unmarked.parameters)
    private: JsonObject = {"original": original}
    if stated.source_text:
        private["source_text"] = stated.source_text
    return Problem(
        id=key,
        statement=stated.file_with(stated.theorem),
        theorem=full_name(file.commands, stated.index, stated.name),
        source=f"Formal Conjectures, {relative}",
        erdos=int(file.path.stem) if has_a_number else None,
        status="open" if status == "open" else "solved",
        labels={"confirmed": "no"},
        private=private | _recorded_answer(stated, status),
    )


def _recorded_answer(stated: _Stated, status: str) -> JsonObject:
    answer = stated.unmarked.answer
    if stated.unmarked.form is Form.VALUE:
        return {"answer": answer} if answer and not stated.file.gives_answers else {}
    if stated.unmarked.form is Form.PLAIN:
        return {"truth": True} if status == "solved" else {}
    return {} if answer == "sorry" else {"truth": answer == "True"}


def _source_text(file: _File, position: int) -> str:
    """Return the doc comments up to a statement. Its own comes last, and may refer to the earlier ones."""
    comments = [words for start, words in file.doc_comments.items() if start < position]
    if len(comments) < 2:
        return "".join(comments)
    earlier = "\n\n".join(comments[:-1])
    return (
        f"Earlier in its file, partly on declarations that were left out:\n{earlier}\n\n"
        f"Just above the statement:\n{comments[-1]}"
    )


def _neutral_name(target: Command, before: list[Command]) -> str:
    """Return a name for the theorem that does not hint at its answer.

    The front of a dotted name is a namespace that is open in the statement, so it stays where that could matter.
    """
    if _NEUTRAL_NAME.fullmatch(target.name):
        return target.name
    front = split_name(target.name)[:-1]
    defined = [split_name(each.name)[:-1] for each in before if each.keyword in DEFINITIONS]
    may_be_the_librarys = front and not _NEUTRAL_NAME.fullmatch(front[0]) and front[0][0].isupper()
    while (
        front
        and not may_be_the_librarys
        and not any(each[: len(front)] == front for each in defined)
    ):
        front.pop()
    return join_name([*front, "statement"])


def _imports_of(file: _File) -> tuple[list[str], list[str]]:
    """Return the modules to import, and the texts of other problems' files, which hold answers and so cannot be.

    Each text comes after those that it imports.
    """
    imports = []
    texts = []
    seen = set()

    def follow(text: str) -> None:
        for module in read_header(text).imports:
            if module in seen:
                continue
            seen.add(module)
            path = file.checkout / (module_file(module) or "")
            is_a_problem = module.startswith("FormalConjectures.") and path.is_file()
            if is_a_problem and not module.startswith("FormalConjectures.Util"):
                other = read_text(path)
                follow(other)
                texts.append(other)
            else:
                imports.append(module)

    follow(file.text)
    return imports, texts


def _borrowed(other_files: Sequence[str], body: str) -> list[Command]:
    """Return the commands of these files, each file in a section, if `body` names anything of theirs."""
    own = {split_name(command.name)[-1] for command in split_commands(body) if command.name}
    words = words_of(blank_comments(body)) - own
    commands = []
    for text in other_files:
        content = text[read_header(text).end :]
        commands += split_commands(f"section\n{content}\n{closing_lines(content)}end\n")
    is_named = any(
        len(each.name) > 2 and words.issuperset(split_name(each.name))
        for each in commands
        if each.keyword in (*DEFINITIONS, *THEOREMS, "namespace")
    )
    return commands if is_named else []


def _tidy(text: str) -> str:
    text = re.sub(r"(?m)^(?:@\[expose\]\s*)?public\s+(?:meta\s+)?", "", text)
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())
