"""Compiling a file from a snapshot of the library, over which the checker's elaborator imports the rest."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from .modules import WORKSPACE, file_of, imported_by, is_in_the_workspace

_USUAL_ARGUMENTS = re.compile(
    r"(?:-o (?P<output>\S+) |(?P<json>--json) )*(?P<path>[^\s-]\S*\.lean)"
)
_SPECIAL_START = re.compile(r"(?m)(?:^|-/)[ \t]*(?:module|prelude)\b")


def warm_command(arguments: list[str], cold: list[str]) -> list[str] | None:
    """Return what takes the place of the command `cold`, which has these arguments, if a snapshot fits."""
    given = _USUAL_ARGUMENTS.fullmatch(" ".join(arguments))
    if given is None or given["path"] != arguments[-1]:
        return None
    warm = json.loads(os.environ["ERDOS_WARM"])
    with suppress(OSError, UnicodeError):
        text = Path(given["path"]).read_text("utf-8")
        for snapshot in warm["snapshots"]:
            if _fits(snapshot["header"], text, warm["challenge"]):
                request = {
                    "snapshot": snapshot,
                    "path": given["path"],
                    "options": snapshot["options"],
                    "json": bool(given["json"]),
                    "output": given["output"],
                    "plugin": warm["plugin"],
                    "cold": cold,
                }
                return [warm["elaborator"], "once", json.dumps(request)]
    return None


def _fits(header: str, text: str, challenge: dict[str, list[str]]) -> bool:
    """A `module` needs a snapshot of its very header."""
    if _SPECIAL_START.search(header) or _SPECIAL_START.search(text):
        return bool(header) and text.startswith(header) and imported_by(text) == imported_by(header)
    return imported_by(header) in (imported_by(text), _library_beneath(text, challenge))


def _library_beneath(text: str, challenge: dict[str, list[str]]) -> list[str]:
    """Return what Lean loads before the first module of the challenge or the workspace."""
    loaded = []
    entered = set()
    pending = imported_by(text)
    while pending and pending[0] not in entered:
        module = pending.pop(0)
        if module in challenge:
            entered.add(module)
            pending = list(challenge[module])
        elif is_in_the_workspace(module):
            entered.add(module)
            pending = imported_by((WORKSPACE / file_of(module)).read_text("utf-8"))
        else:
            loaded.append(module)
    return list(dict.fromkeys(loaded))
