"""Bringing in problems that others keep, as a folder of statements with a manifest."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from harness.errors import BadInput
from harness.files import MAX_TEXT_BYTES, json_lines, write_files
from harness.problems.problem import HIDDEN, Problem, ProblemSet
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
    files: dict[str, str] = field(default_factory=dict)
    """More to write beside the set, such as the same problems in their benchmark's own format."""

    def keep_only(self, name: str, wanted: list[str]) -> None:
        known = {problem.id: problem for problem in self.problems}
        if missing := [each for each in wanted if each not in known]:
            raise BadInput(f"{name} needs {len(missing)} statements that are not there: {', '.join(missing[:70])}.")
        self.name, self.problems, self.subsets = name, [known[each] for each in wanted], {}

    def write(self, folder: Path) -> None:
        """The manifest comes last, so an interrupted import is not mistaken for a set."""
        if twice := [name for name, count in Counter(problem.id for problem in self.problems).items() if count > 1]:
            raise BadInput(f"Two statements have the id {twice[0]}.")
        files = self.files | (self._lean_files() if self.track == "lean" else self._listed_files())
        for name, ids in self.subsets.items():
            subset = {"track": self.track, "include": [f"../{MANIFEST}"], "only": ids}
            files[f"subsets/{name}.toml"] = tomlkit.dumps(subset)
        if self.excluded:
            tables = (_table("excluded", {"id": name, "reason": why}) for name, why in self.excluded.items())
            files[EXCLUDED] = "\n".join(tables)
        manifest = files.pop(MANIFEST)
        write_files(folder, files | {MANIFEST: manifest})

    @property
    def version(self) -> str:
        return ProblemSet(self.name, tuple(self.problems), self.track).digest

    def _lean_files(self) -> dict[str, str]:
        files: dict[str, str] = {}
        taken: set[str] = set()
        tables = [tomlkit.dumps({"name": self.name, "track": self.track})]
        for problem in self.problems:
            entry = problem.public()
            stem = re.sub(r"[^\w.+-]", "_", problem.id).lstrip(".")[:100]
            stem += f"-{len(files)}" * (stem.lower() in taken)  # Some file systems ignore case.
            taken.add(stem.lower())
            entry["file"] = f"statements/{stem}.lean"
            files[entry["file"]] = entry.pop("statement")
            tables.append(_table("problem", entry | ({"private": problem.private} if problem.private else {})))
        return files | {MANIFEST: "\n".join(tables)}

    def _listed_files(self) -> dict[str, str]:
        """The public file can be handed out as it is. All of a hidden problem is in the private one."""
        public = (problem.public() for problem in self.problems if problem.split != HIDDEN)
        private = (
            (problem.public() if problem.split == HIDDEN else {"id": problem.id}) | {"private": problem.private}
            for problem in self.problems
            if problem.private or problem.split == HIDDEN
        )
        manifest = {"name": self.name, "track": self.track, "version": self.version}
        manifest |= {"public": "public.jsonl", "private": "private.jsonl"}
        files = {manifest["public"]: json_lines(public), manifest["private"]: json_lines(private)}
        if large := [name for name, text in files.items() if len(text) > MAX_TEXT_BYTES]:
            raise BadInput(f"{large[0]} would be over the limit of {MAX_TEXT_BYTES // 2**20} MB. Split the source.")
        return files | {MANIFEST: tomlkit.dumps(manifest)}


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
        raise BadInput(f"{folder} is not empty. Name a new folder.")
