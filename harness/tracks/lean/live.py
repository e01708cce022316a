"""The agent's `lean` and `lookup` tools: a file's messages, goals and trial tactics, and the library's contents."""

import re
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field

from harness.interfaces.attempt import Attempt
from harness.interfaces.tool import Tool, ToolOutput
from harness.lean.checker import Checker
from harness.lean.source import NAME, read_header
from harness.lean.tools import tool_command, tool_header
from harness.sandbox.folder import read_under, walk
from harness.text_files import decode_text
from harness.tools.workspace import WORKSPACE, SandboxedWorkspace
from harness.units import cut

if TYPE_CHECKING:
    from leanclient.aio import AsyncLeanLSPClient

    from harness.lean.server import LanguageServer

LEAN_INSIDE = "/opt/erdos-lean"
"""The sandbox has this track's folder `inside` there."""
_MAX_FILE = 16 * 2**20
_SEVERITIES = {1: "error", 2: "warning"}
_PRINT_SOURCE = """
for folder in ${LEAN_SRC_PATH//:/ }; do
  [ -f "$folder/$1" ] && { echo "$folder/$1:$2"; sed -n "$2,$3p" "$folder/$1"; exit; }
done
"""
_LOOKUP_FILE = ".Lookup.lean"


class Lean(BaseModel):
    action: Literal["check", "goal", "try"]
    path: str = Field(default="Solution.lean", description="Solution.lean if left out.")
    line: int | None = Field(default=None, ge=1, description="For goal and try, from 1.")
    column: int | None = Field(default=None, ge=0, description="From 0. If left out, where the line's tactic starts.")
    tactics: list[str] = Field(default_factory=list, max_length=20, description="For try.")


class Lookup(BaseModel):
    name: str = Field(default="", max_length=500, description="A full name, or words that a name contains.")
    constants: list[str] = Field(default_factory=list, max_length=20, description="Constants that the type mentions.")


class _Unusable(Exception):
    pass


class LiveLean:
    def __init__(self, attempt: Attempt, checker: Checker, workspace: SandboxedWorkspace) -> None:
        self._attempt, self._checker, self._workspace = attempt, checker, workspace
        self._server: LanguageServer | None = None

    def tools(self) -> list[Tool[Any]]:
        lean = (
            "Ask Lean's language server, which redoes only what changed. `check` lists a file's messages. `goal` shows "
            "the goal at a position. `try` runs each tactic there, in place of the rest of that line, and shows what "
            "each leaves, without changing the file."
        )
        lookup = (
            "Look in all that Solution.lean imports. A full name gives the declaration's type and source. Otherwise "
            "this lists declarations whose name has all the words and whose type mentions all the constants."
        )
        return [Tool("lean", lean, Lean, self._use), Tool("lookup", lookup, Lookup, self._use)]

    async def aclose(self) -> None:
        if self._server:
            await self._server.close()

    async def _use(self, request: Lean | Lookup) -> ToolOutput:
        from harness.lean.server import LanguageServer, ServerStopped  # Slow to import, and many attempts never ask.

        attempt, workspace = self._attempt, self._workspace
        self._server = self._server or LanguageServer(self._checker.sandbox, workspace.box, attempt.budget.command_time)
        try:
            path, text = self._read(request.path if isinstance(request, Lean) else "Solution.lean")
            async with attempt.clocks.queue_for(self._checker.slots):
                built = await self._build_helpers(path, text)
                async with self._server.session(built) as client:
                    if isinstance(request, Lookup):
                        return ToolOutput(cut(await self._look_up(client, text, request)))
                    return ToolOutput(cut(await _ask(client, path, text, request)))
        except (_Unusable, ServerStopped) as trouble:
            return ToolOutput(str(trouble), True)

    def _read(self, given: str) -> tuple[str, str]:
        path = given.removeprefix(f"{WORKSPACE}/").removeprefix("./")
        if not path.endswith(".lean") or {"", ".", ".."} & set(path.split("/")) or not path.isprintable():
            raise _Unusable("`path` must be a .lean file in the workspace.")
        try:
            return path, decode_text(read_under(self._workspace.folder, path, _MAX_FILE))
        except (OSError, ValueError):
            raise _Unusable(f"{path} is not there, or is not a plain text file.") from None

    async def _build_helpers(self, path: str, text: str) -> object:
        """Compile the helper modules that the file imports. The result changes whenever they do."""
        if any(module.startswith("Solution.") for module in read_header(text).imports):
            seconds = self._attempt.budget.command_time
            command = {"command": f'python -I {LEAN_INSIDE}/build.py "$1"', "seconds": seconds, "arguments": [path]}
            if (built := await self._workspace.shell.call("bash", command, seconds)).is_error:
                raise _Unusable(f"A helper module does not compile.\n{built.text}")
        entries = walk(self._workspace.folder, lambda entry: entry.path.startswith(".lake"))
        return [(entry.path, entry.status.st_mtime_ns) for entry in entries if entry.name.endswith(".olean")]

    async def _look_up(self, client: "AsyncLeanLSPClient", text: str, request: Lookup) -> str:
        if not request.name.strip() and not request.constants:
            raise _Unusable("Give `name`, `constants` or both.")
        imports = read_header(text).imports
        query = {"name": request.name.strip(), "constants": request.constants, "imports": imports}
        await client.open(_LOOKUP_FILE, tool_header("Lookup", imports) + tool_command("lookup", query))
        answer = "\n".join(item["message"] for item in (await client.diagnostics(_LOOKUP_FILE)).items)
        if place := re.search(rf"(?m)^Source: ({NAME}) (\d+) (\d+)$", answer):
            file = place[1].replace("«", "").replace("»", "").replace(".", "/") + ".lean"
            command = {"command": _PRINT_SOURCE, "seconds": 30, "arguments": [file, place[2], place[3]]}
            source = await self._workspace.shell.call("bash", command, 30)
            answer = answer.replace(place[0], f"In {place[1]}." if source.is_error else source.text)
        return answer


async def _ask(client: "AsyncLeanLSPClient", path: str, text: str, request: Lean) -> str:
    if request.action == "check":
        await client.open(path, text)
        return _messages(path, (await client.diagnostics(path)).items) or "No errors and no warnings."
    lines = text.split("\n")
    if request.line is None or request.line > len(lines):
        raise _Unusable(f"`{request.action}` needs a `line` from 1 to {len(lines)}.")
    row, line = request.line - 1, lines[request.line - 1]
    column = _tactic_start(line) if request.column is None else min(request.column, len(line))
    if request.action == "goal":
        await client.open(path, text)
        return await _goals(client, path, row, column) or "There is no goal at this position."
    if not request.tactics:
        raise _Unusable("`try` needs `tactics`.")
    reports = []
    for tactic in request.tactics:
        # The rest of the file is left off, so it costs nothing. The server keeps what it knows of the part before.
        trial = line[:column] + tactic.strip().replace("\n", "\n" + " " * column)
        after = row + trial.count("\n") + 1
        await client.open(path, "\n".join([*lines[:row], trial, " " * column + "skip\n"]))
        own = [item for item in (await client.diagnostics(path)).items if row <= item["range"]["start"]["line"] < after]
        said = _messages(
            path, [item for item in own if not item["message"].startswith(("unsolved goals", "declaration uses"))]
        )
        failed = any(line.partition(": ")[2].startswith("error") for line in said.split("\n"))
        left = "" if failed else await _goals(client, path, after, column)
        reports.append("\n".join(filter(None, [f"» {tactic}", said, left])))
    return "\n\n".join(reports)


def _tactic_start(line: str) -> int:
    """A tactic starts after a `by` or a bullet on the line, or else at its first word."""
    found = re.match(r".*?:=\s*by\s+(?=\S)|\s*(?:[·.]\s+|\|.*?=>\s+)?", line)
    return found.end() if found else 0


async def _goals(client: "AsyncLeanLSPClient", path: str, row: int, column: int) -> str:
    result = await client.goal(path, row, column)
    return "No goals are left." if result.status == "complete" else "\n\n".join(result.goals)


def _messages(path: str, items: list[dict[str, Any]]) -> str:
    def one(item: dict[str, Any]) -> str:
        start, kind = item["range"]["start"], _SEVERITIES.get(item.get("severity", 3), "info")
        return f"{path}:{start['line'] + 1}:{start['character']}: {kind}: {item['message']}"

    return "\n".join(
        map(one, sorted(items, key=lambda item: (item.get("severity", 3), item["range"]["start"]["line"])))
    )
