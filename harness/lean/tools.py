"""Calling the commands of `ErdosTools`, and reading what Lean says."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress

from harness.lean.source.scanner import Sources, split_name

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
    texts = []
    for line in output.split("\n"):
        with suppress(ValueError, LookupError, TypeError):
            if severity in (None, (message := json.loads(line))["severity"]):
                texts.append(str(message["data"]))
    return texts
