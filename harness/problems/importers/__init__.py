"""Bringing in problems that others keep, as a folder of statements with a manifest."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from harness.errors import BadInput
from harness.files import write_files
from harness.problems.problem import Problem
from harness.problems.sets import MANIFEST

EXCLUDED = "excluded.toml"


@dataclass
class Imported:
    name: str
    problems: list[Problem] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    """The reason for each statement that is left out."""
    subsets: dict[str, list[str]] = field(default_factory=dict)
    track: str = "lean"

    def keep_only(self, name: str, wanted: list[str]) -> None:
        known = {problem.id: problem for problem in self.problems}
        if missing := [each for each in wanted if each not in known]:
            raise BadInput(f"{name} needs {len(missing)} statements that are not there: {', '.join(missing[:70])}.")
        self.name, self.problems, self.subsets = name, [known[each] for each in wanted], {}

    def write(self, folder: Path) -> None:
        """The manifest comes last, so an interrupted import is not mistaken for a set."""
        if twice := [name for name, count in Counter(problem.id for problem in self.problems).items() if count > 1]:
            raise BadInput(f"Two statements have the id {twice[0]}.")
        files: dict[str, str] = {}
        taken: set[str] = set()
        tables = []
        for problem in self.problems:
            entry = problem.public()
            if self.track == "lean":
                stem = re.sub(r"[^\w.+-]", "_", problem.id).lstrip(".")[:100]
                stem += f"-{len(files)}" * (stem.lower() in taken)  # Some file systems ignore case.
                taken.add(stem.lower())
                entry["file"] = f"statements/{stem}.lean"
                files[entry["file"]] = entry.pop("statement")
            tables.append(_table("problem", entry | ({"private": problem.private} if problem.private else {})))
        for name, ids in self.subsets.items():
            files[f"subsets/{name}.toml"] = tomlkit.dumps(
                {"track": self.track, "include": [f"../{MANIFEST}"], "only": ids}
            )
        if self.excluded:
            files[EXCLUDED] = "\n".join(
                _table("excluded", {"id": name, "reason": why}) for name, why in self.excluded.items()
            )
        write_files(
            folder, files | {MANIFEST: "\n".join([tomlkit.dumps({"name": self.name, "track": self.track}), *tables])}
        )


def _table(name: str, entry: dict[str, Any]) -> str:
    def inline(value: Any) -> Any:
        if isinstance(value, dict):
            table = tomlkit.inline_table()
            table.update({key: inline(each) for key, each in value.items() if each is not None})
            return table
        return [inline(each) for each in value] if isinstance(value, list | tuple) else value

    return f"[[{name}]]\n" + tomlkit.dumps({key: inline(value) for key, value in entry.items()})


def require_new(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not empty. Name a new folder with --out.")
