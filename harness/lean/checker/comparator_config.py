"""Reading a Comparator project: its settings, its trusted challenge and its untrusted solution."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictBool, ValidationError, field_validator
from pydantic_core import PydanticUseDefault

from harness.errors import BadInput
from harness.inputs.settings import Record
from harness.inputs.text_files import read_text
from harness.lean.checker.choosing_kernels import require_program
from harness.lean.checker.external_kernels import ExportKernel, Kernel
from harness.lean.checker.receipt import CheckLimits, NotAccepted
from harness.lean.checker.statement import Statement, Targets
from harness.lean.checker.submission import read_modules
from harness.lean.projects.lakefile import dependencies, local_packages, source_folders
from harness.lean.source.scanner import Sources, join_name, module_file, split_name

_Name = Annotated[str, Field(min_length=1)]
_Command = Annotated[tuple[_Name, ...], Field(min_length=1)]


class _Settings(Record):
    """The keys of Comparator's `config.json`. A description is what an error says that the key must be."""

    challenge_module: _Name = Field(description="a name")
    solution_module: _Name = Field(description="a name")
    theorem_names: tuple[_Name, ...] = Field(description="a list of names")
    permitted_axioms: tuple[_Name, ...] = Field(description="a list of names")
    definition_names: tuple[_Name, ...] = Field(default=(), description="a list of names")
    enable_nanoda: StrictBool = Field(default=False, description="true or false")
    external_kernels: dict[str, _Command] = Field(
        default={},
        description="an object that gives each kernel a list of a program and its arguments",
    )

    @field_validator("definition_names", "enable_nanoda", "external_kernels", mode="before")
    @classmethod
    def _null_is_the_default(cls, value: object) -> object:
        if value is None:
            raise PydanticUseDefault
        return value


@dataclass(frozen=True)
class ComparatorConfig:
    file: Path
    project: Path
    settings: dict[str, Any]
    """Every key of `_Settings`, validated."""

    @classmethod
    def read(cls, file: Path, project: Path | None) -> "ComparatorConfig":
        """The project is the one given, or the nearest at or above the file, or else the file's folder."""
        settings = parse_settings(read_text(file), str(file))
        folder = file.resolve().parent
        config = cls(file, folder, settings)
        candidates = [project] if project else [folder, Path.cwd(), *folder.parents]
        with_the_challenge = [replace(config, project=each.resolve()) for each in candidates]
        with_the_challenge = [each for each in with_the_challenge if each._challenge_folder()]
        if not with_the_challenge:
            wanted = module_file(settings["challenge_module"])
            raise BadInput(
                f"{file}: cannot find the challenge {wanted} in {candidates[0]}. Name its folder with --project."
            )
        return next(
            (each for each in with_the_challenge if each._solution_folder()),
            with_the_challenge[0],
        )

    @cached_property
    def _folders(self) -> list[Path]:
        """The project's source folders, and then those of the packages that it requires."""
        packages = [
            self.project,
            *local_packages(self.project),
            *(each.folder for each in dependencies(self.project)),
        ]
        return list(
            dict.fromkeys(folder for package in packages for folder in source_folders(package))
        )

    def _files_of(self, module: str) -> dict[Path, Path]:
        """Return the module's file in each source folder that has it, by folder."""
        path = module_file(_plain(module))
        if path is None:
            return {}
        return {folder: folder / path for folder in self._folders if os.path.lexists(folder / path)}

    def _challenge_folder(self) -> Path | None:
        return next(iter(self._files_of(self.settings["challenge_module"])), None)

    def _solution_folder(self) -> Path | None:
        """Return the solution's source folder. Seen from a folder above, the challenge may have the solution's name."""
        challenge = next(iter(self._files_of(self.settings["challenge_module"]).values()), None)
        solutions = self._files_of(self.settings["solution_module"])
        return next((folder for folder, file in solutions.items() if file != challenge), None)

    def challenge_sources(self) -> Sources:
        """Return the challenge with the modules beside it that it imports. They are compiled afresh."""
        folder = self._challenge_folder() or self.project
        root = _plain(self.settings["challenge_module"])
        return Sources.gather(
            root, lambda path: read_text(folder / path) if (folder / path).is_file() else None
        )

    def require_the_solution(self) -> None:
        if not self._solution_folder():
            wanted = module_file(self.settings["solution_module"])
            raise BadInput(
                f"{self.file}: cannot find the solution {wanted} in {self.project}. Name its folder with --project."
            )

    def submission(self, is_own: Callable[[str], bool], limits: CheckLimits) -> Sources:
        """A package that is not built has its modules compiled as the submission's, if it is required by a path."""
        packages = [self.project, *local_packages(self.project)]
        folders = [
            self._solution_folder() or self.project,
            *(f for p in packages for f in source_folders(p)),
        ]
        return read_modules(folders, _plain(self.settings["solution_module"]), limits, is_own)

    def imports_of_the_solution(self, limits: CheckLimits) -> list[str]:
        """Return what the solution needs from beyond the project's own files, or nothing if it cannot be read."""
        try:
            return self.submission(lambda _: True, limits).outside_imports()
        except NotAccepted:
            return []

    def statement(self) -> Statement:
        sources = self.challenge_sources()
        targets = Targets(
            theorems=self.settings["theorem_names"],
            holes=self.settings["definition_names"],
            axioms=self.settings["permitted_axioms"],
        )
        return Statement(sources, origin=sources.root_file, targets=targets)

    def kernels(self) -> list[Kernel]:
        commands = dict(self.settings["external_kernels"])
        nanoda = os.environ.get("COMPARATOR_NANODA")
        if self.settings["enable_nanoda"] and nanoda:
            commands["nanoda"] = (nanoda,)
        # Comparator tells nanoda and its forks by this part of the name, so configurations rely on it.
        return [
            ExportKernel(name, require_program(program), tuple(arguments), is_nanoda="noda" in name)
            for name, (program, *arguments) in commands.items()
        ]


def _plain(module: str) -> str:
    """Return the module's name with no more «» than it needs."""
    return join_name(split_name(module))


def parse_settings(text: str, file: str, *, takes_any_keys: bool = False) -> dict[str, Any]:
    """Comparator passes over keys that it does not know. In a user's own file, one is more likely a slip."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not JSON: {error}.") from None
    if takes_any_keys and isinstance(content, dict):
        content = {key: value for key, value in content.items() if key in _Settings.model_fields}
    try:
        settings = _Settings.model_validate(content)
    except ValidationError as failure:
        raise BadInput(_explain(failure, file)) from None
    if not settings.theorem_names and not settings.definition_names:
        raise BadInput(
            f"{file}: theorem_names is empty and there is no hole, so there is nothing to check."
        )
    return settings.model_dump()


def _explain(failure: ValidationError, file: str) -> str:
    """Return a sentence about one error. A misspelt key comes first, since it also causes a missing one."""
    fields = _Settings.model_fields
    keys = [str(error["loc"][0]) for error in failure.errors() if error["loc"]]
    if not keys:
        return f"{file} must hold a JSON object."
    unknown = [key for key in keys if key not in fields]
    if unknown:
        return f"{file}: unknown key {unknown[0]!r}. The keys are {', '.join(fields)}."
    return f"{file}: {keys[0]} must be {fields[keys[0]].description}."
