"""Calling the commands of `ErdosTools`, and reading what Lean says."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from harness.lean.source.scanner import Sources, split_name

_PRINT_AXIOMS = "#print axioms "
_OF_THE_TOOLCHAIN = ("Init", "Std", "Lean")


def tool_header(tool: str, imports: Iterable[str]) -> str:
    """The file is no `module`, so it sees all of what it imports, private parts too."""
    return "".join(f"import {module}\n" for module in (*imports, f"ErdosTools.{tool}"))


def tool_header_over(tool: str, statement: Sources) -> str:
    """The tools need all of Lean, as most libraries do. A snapshot holds only what comes before the statement."""
    if all(split_name(module)[0] in _OF_THE_TOOLCHAIN for module in statement.outside_imports()):
        return tool_header(tool, ["Lean", statement.root])
    return tool_header(tool, [statement.root])


def tool_command(name: str, request: Mapping[str, object]) -> str:
    """The request is one string, which no library's keywords or notation can change."""
    return f"#erdos_{name} {lean_string(json.dumps(request, ensure_ascii=False))}\n"


def lean_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def messages(output: str, severity: str | None = None) -> list[str]:
    """Return the texts in what `lean --json` printed."""
    return [each.text for each in _read(output) if severity in (None, each.severity)]


def proved_in(text: str, output: str) -> set[str]:
    """Return the theorems that Lean proved, of those in `text` that a line `#print axioms NAME` follows.

    The axioms alone do not tell. After some errors, such as a timeout, Lean says that a theorem rests on none.
    """
    said = list(_read(output))
    failed = {each.line for each in said if each.severity == "error"}
    axioms = {each.line: each.text for each in said if each.severity == "information"}
    proved = set()
    has_failed = False
    for number, line in enumerate(text.split("\n"), 1):
        has_failed |= number in failed
        if line.startswith(_PRINT_AXIOMS):
            if not has_failed and number in axioms and "sorryAx" not in axioms[number]:
                proved.add(line.removeprefix(_PRINT_AXIOMS))
            has_failed = False
    return proved


@dataclass(frozen=True)
class _Message:
    severity: str
    line: int
    text: str


def _read(output: str) -> Iterator[_Message]:
    for line in output.split("\n"):
        with suppress(ValueError, LookupError, TypeError):
            message = json.loads(line)
            yield _Message(message["severity"], int(message["pos"]["line"]), str(message["data"]))
