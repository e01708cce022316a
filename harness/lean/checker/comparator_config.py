"""Reading a Comparator project: its settings, its trusted challenge and its untrusted solution."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.lean.checker.challenge import Challenge
from harness.lean.checker.further import ExportKernel, Kernel, require_program
from harness.lean.checker.receipt import CheckLimits
from harness.lean.checker.submission import read_modules
from harness.lean.environment import source_folders
from harness.lean.source import Sources, join_name, module_file, split_name
from harness.text_files import read_text

_REQUIRED = {"challenge_module": str, "solution_module": str, "theorem_names": list, "permitted_axioms": list}
_OPTIONAL = {"definition_names": list, "enable_nanoda": bool, "external_kernels": dict}


@dataclass(frozen=True)
class ComparatorConfig:
    file: Path
    project: Path
    settings: dict[str, Any]

    @classmethod
    def read(cls, file: Path, project: Path | None) -> "ComparatorConfig":
        """The project is the one given, or the nearest at or above the file, or else the file's folder."""
        try:
            settings = json.loads(read_text(file))
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{file} is not JSON: {error}.") from None
        _validate(settings, file)
        folder = file.resolve().parent
        config = cls(file, folder, {key: value for key, value in settings.items() if value is not None})
        candidates = [project] if project else [folder, Path.cwd(), *folder.parents]
        for candidate in candidates:
            if replace(config, project=candidate)._source_folder("challenge_module"):
                return replace(config, project=candidate.resolve())
        wanted = module_file(settings["challenge_module"])
        raise BadInput(
            f"{file}: cannot find the challenge {wanted} in {candidates[0]}. Name its folder with --project."
        )

    def _module(self, key: str) -> str:
        return join_name(split_name(self.settings[key]))

    def _source_folder(self, key: str) -> Path | None:
        folders = source_folders(self.project)
        path = module_file(self._module(key))
        return next((folder for folder in folders if path and os.path.lexists(folder / path)), None)

    def challenge_sources(self) -> Sources:
        """Return the challenge with the project's modules that it imports. They are compiled afresh."""
        folder = self._source_folder("challenge_module") or self.project
        root = self._module("challenge_module")
        return Sources.gather(root, lambda path: read_text(folder / path) if (folder / path).is_file() else None)

    def submission(self, challenge: Challenge, limits: CheckLimits) -> Sources:
        folder = self._source_folder("solution_module") or self.project
        return read_modules(folder, self._module("solution_module"), limits, trusted=challenge.sources.files)

    def target(self, challenge: Challenge) -> Challenge:
        origin = challenge.sources.root_file
        definitions = {tuple(split_name(name)): name for name in challenge.definitions}
        holes = []
        for name in self.settings.get("definition_names", []):
            if (hole := definitions.get(tuple(split_name(name)))) is None:
                raise BadInput(f"{origin} has no definition named {name}.")
            holes.append(hole)
        theorems = tuple(dict.fromkeys(challenge.find(name, origin).name for name in self.settings["theorem_names"]))
        axioms = tuple(self.settings["permitted_axioms"])
        return replace(challenge, theorems=theorems, holes=tuple(holes), axioms=axioms, disproofs=False)

    def kernels(self) -> list[Kernel]:
        commands: dict[str, list[str]] = dict(self.settings.get("external_kernels", {}))
        if self.settings.get("enable_nanoda"):
            commands["nanoda"] = [os.environ.get("COMPARATOR_NANODA", "nanoda_bin")]
        # Comparator tells nanoda and its forks by this part of the name, so configurations rely on it.
        return [
            ExportKernel(name, require_program(program), tuple(arguments), is_nanoda="noda" in name)
            for name, (program, *arguments) in commands.items()
        ]


def _validate(settings: object, file: Path) -> None:
    if not isinstance(settings, dict):
        raise BadInput(f"{file} must hold a JSON object.")
    known = _REQUIRED | _OPTIONAL
    if unknown := settings.keys() - known.keys():
        raise BadInput(f"{file}: unknown key {min(unknown)!r}. The keys are {', '.join(known)}.")
    for key, kind in known.items():
        value = settings.get(key)
        if value is None and key in _OPTIONAL:
            continue
        if not isinstance(value, kind) or value == "" or (isinstance(value, list) and not _are_names(value)):
            wanted = {str: "a name", list: "a list of names", bool: "true or false", dict: "an object"}[kind]
            raise BadInput(f"{file}: {key} must be {wanted}.")
    if not all(command and _are_names(command) for command in (settings.get("external_kernels") or {}).values()):
        raise BadInput(f"{file}: each of external_kernels must be a list of a program and its arguments.")
    if not settings["theorem_names"]:
        raise BadInput(f"{file}: theorem_names is empty, so there is nothing to check.")


def _are_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, str) and entry for entry in value)
