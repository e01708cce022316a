"""Cutting a Lean file into its commands by their text alone, which is enough for files in Mathlib's style."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from harness.lean.source.declarations import DECLARATIONS, Scopes
from harness.lean.source.scanner import NAME, blank_comments, read_header, split_name

NOTATIONS = (
    "notation",
    "notation3",
    "infix",
    "infixl",
    "infixr",
    "prefix",
    "postfix",
    "macro",
    "syntax",
    "elab",
)
_ANYWHERE = (*DECLARATIONS, "namespace", "section", "end", "variable", "universe")
_AT_THE_MARGIN = (
    *NOTATIONS,
    "macro_rules",
    "open",
    "set_option",
    "attribute",
    "include",
    "omit",
    "alias",
    "mutual",
    "export",
    r"deriving(?=\s+instance)",
    r"#\w+",
)
_MODIFIERS = r"(?:(?:private|protected|public|noncomputable|partial|unsafe|nonrec|meta|local|scoped(?:\[\S+\])?)\s+)*"
_START = re.compile(
    rf"(?m)^(?:[ \t]*(?:@\[|{_MODIFIERS}(?:{'|'.join(_ANYWHERE)})(?![\w']))"
    rf"|(?P<indent>[ \t]*){_MODIFIERS}(?:{'|'.join(_AT_THE_MARGIN)})(?![\w']))"
)
_HEAD = re.compile(
    rf"\s*(?:(?:open|set_option|include|omit|variable|universe)\b[^@]*?\sin\s+)*(?P<attributes>(?:@\[(?:[^\[\]]|\[[^\]]*\])*\]\s*)*)"
    rf"(?P<modifiers>{_MODIFIERS})(?P<keyword>#?\w+)(?:\s+inductive\b)?\s*(?P<name>{NAME})?"
)
_BINDS = re.compile(
    rf"[∀∃λ∑∏⋃⋂⨆⨅][ᶠᵉ!']?|\bfun\b|\b(?:theorem|lemma|def|abbrev|instance)\s+{NAME}"
    r"|\{\s*(?P<member>[\w']+)\s*(?=\||[:∈][^{}]*\|)"
)
_BINDER = re.compile(r"\s*(?:(?!in\b)(?P<name>[\w']+)|(?P<bracket>\.\{|[({\[⦃]))")
_IN_A_BINDER = re.compile(r"([\w'\s]++)(?:[:<>≤≥∈∉⊆≠]|$)")
_ONLY_A_PREFIX = re.compile(
    r"(?s).*\sin\s*|\s*(?:(?:open|set_option|include|omit|variable|universe)\b[^@]*?\sin\s+)*(?:@\[(?:[^\[\]]|\[[^\]]*\])*\]\s*)+"
)
_OPENING = "([{⟨⦃⟦"
_CLOSING = ")]}⟩⦄⟧"


@dataclass(frozen=True, eq=False)
class Command:
    text: str
    """Without comments."""
    code: str
    """The same, with the insides of strings blanked too."""
    start: int = 0
    """Where it stands in its file."""

    @cached_property
    def head(self) -> re.Match[str] | None:
        return _HEAD.match(self.code)

    @property
    def keyword(self) -> str:
        if self.head:
            return self.head["keyword"]
        return ""

    @property
    def name(self) -> str:
        if self.head:
            return self.head["name"] or ""
        return ""

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.code)


def words_of(code: str) -> frozenset[str]:
    """Return each part of each name."""
    return frozenset(part for name in re.findall(NAME, code) for part in split_name(name))


def bound_words(code: str) -> frozenset[str]:
    """Return the names that some code binds as variables, anywhere in it."""
    names: list[str] = []
    for found in _BINDS.finditer(code):
        names += [found["member"]] if found["member"] else binder_names(code, found.end())
    return frozenset(names)


def binder_names(code: str, start: int = 0) -> list[str]:
    """Return the names of the binders at `start`, less instances. In `(a b : T) c ≤ n`, those are a, b and c."""
    names = []
    while found := _BINDER.match(code, start):
        if found["name"]:
            names.append(found["name"])
            start = found.end()
            continue
        end = closing_bracket(code, found.end())
        inside = _IN_A_BINDER.match(code, found.end(), end)
        if inside and found["bracket"] not in ("[", ".{"):
            names += inside[1].split()
        start = end + 1
    return names


def split_commands(source: str) -> list[Command]:
    start = read_header(source).end
    text = blank_comments(source, keep_strings=True)[start:]
    code = blank_comments(source)[start:]
    cuts = [0]
    for found in _START.finditer(code):
        before = code[cuts[-1] : found.start()]
        if found["indent"] and not before.lstrip("\n").startswith(found["indent"]):
            continue  # It stands deeper than the command, as the tactic `open` does.
        if before.strip() and not _ONLY_A_PREFIX.fullmatch(before):
            cuts.append(found.start())
    pieces = zip(cuts, [*cuts[1:], len(code)], strict=True)
    return [Command(text[a:b], code[a:b], start + a) for a, b in pieces if code[a:b].strip()]


def full_name(commands: list[Command], index: int, name: str = "") -> str:
    """Return the full name of the command at `index`, or of `name` if it stood there."""
    scopes = Scopes()
    for command in commands[:index]:
        scopes.follow(command.keyword, command.name)
    return scopes.full_name(name or commands[index].name)


def outside_brackets(code: str, pattern: str, start: int = 0) -> Iterator[re.Match[str]]:
    depth = 0
    for found in re.compile(rf"[{re.escape(_OPENING + _CLOSING)}]|{pattern}").finditer(code, start):
        depth += (found[0] in _OPENING) - (found[0] in _CLOSING)
        if depth == 0 and found[0] not in _CLOSING:
            yield found


def closing_bracket(code: str, start: int) -> int:
    """Return where the bracket that is open at `start` closes, or else the end."""
    depth = 0
    for found in re.compile(f"[{re.escape(_OPENING + _CLOSING)}]").finditer(code, start):
        depth = depth + (1 if found[0] in _OPENING else -1)
        if depth < 0:
            return found.start()
    return len(code)


def statement_span(theorem: Command) -> tuple[int, int] | None:
    """Return where a theorem's type starts and ends. Each `let` or `have` in the type has a `:=` of its own."""
    assert theorem.head
    start = None
    bindings = 0
    for found in outside_brackets(
        theorem.code, r"(?<![\w.])(?:let|have)I?(?![\w'])|:=|:", theorem.head.end()
    ):
        if start is None:
            start = found.end() if found[0] == ":" else None
        elif found[0] == ":=":
            if bindings == 0:
                return start, found.start()
            bindings -= 1
        elif found[0] != ":":
            bindings += 1
    return None
