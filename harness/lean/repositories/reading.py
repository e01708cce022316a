"""Turning one claim of a repository into the two arguments of a check."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.errors import BadInput
from harness.files import digest
from harness.inputs.text_files import read_text
from harness.lean.checker import CheckLimits, Statement
from harness.lean.checker.comparator_config import parse_settings
from harness.lean.checker.statement import Targets
from harness.lean.projects import lakefile
from harness.lean.projects.standard import LEANS_ROOTS, STANDARD_ROOTS, root_of
from harness.lean.repositories.claims import Declared
from harness.lean.repositories.modules import Modules, Place, Project
from harness.lean.repositories.repository import Repository, TextFile
from harness.lean.repositories.verified import Claim, Problem, UsedPackage
from harness.lean.source.scanner import Sources, file_module
from harness.records.outcomes import STANDARD_AXIOMS

PROBLEM_MODULE = "RefereesProblem"
PROBLEM_FILE = f"{PROBLEM_MODULE}.lean"
_LEAN_FILE = re.compile(r"[^\s:`]+\.lean\b")


@dataclass(frozen=True)
class ReadClaim:
    project: Project
    statement: Statement
    statement_places: Mapping[str, Place]
    """For each of the statement's files that is the stranger's."""
    solution: Modules
    notes: list[str] = field(default_factory=list)

    @property
    def needs_the_library(self) -> bool:
        imports = [
            *self.statement.sources.outside_imports(),
            *self.solution.sources.outside_imports(),
        ]
        return not {root_of(module) for module in imports} <= LEANS_ROOTS

    @cached_property
    def statement_names(self) -> dict[str, str]:
        """The name by which the reader knows each file of the statement."""
        names = {path: place.name for path, place in self.statement_places.items()}
        return names | {self.statement.sources.root_file: self.statement.origin}

    @cached_property
    def names(self) -> dict[str, str]:
        return self.statement_names | {
            path: place.name for path, place in self.solution.places.items()
        }

    def with_own_paths(self, message: str) -> str:
        """Return the message with each module's path replaced by its file's path in the repository."""
        return _LEAN_FILE.sub(lambda found: self.names.get(found[0], found[0]), message)

    def hashes(self) -> dict[str, str]:
        sides = [
            (self.statement.sources, self.statement_places),
            (self.solution.sources, self.solution.places),
        ]
        hashes = {
            place.name: digest(sources.files[path].encode())
            for sources, places in sides
            for path, place in places.items()
        }
        return dict(sorted(hashes.items()))

    def packages(self) -> list[UsedPackage]:
        used = []
        for package in dict.fromkeys(place.package for place in self.solution.places.values()):
            place = package.address or package.folder.relative_to(package.top)
            # A folder's name differs from one copy to the next.
            name = package.name if lakefile.is_a_package(package.folder) else "the repository"
            used.append(UsedPackage(name, str(place), is_library=False))
        roots = {root_of(module) for module in self.solution.sources.outside_imports()}
        pins = self.project.dependencies.pins_under(roots)
        return used + [UsedPackage(pin.name, str(pin.address), is_library=True) for pin in pins]

    def warnings(self) -> list[str]:
        places = {**self.statement_places, **self.solution.places}
        lookalikes = {root_of(file_module(path)): place for path, place in places.items()}
        return [
            *self.project.dependencies.warnings,
            *(
                f"The modules under {root}, such as {place.name}, are the claim's own, and not the standard library's."
                for root, place in lookalikes.items()
                if root in STANDARD_ROOTS
            ),
            *self.notes,
        ]


class ClaimReader:
    """Its methods block, since they fetch the dependencies that a claim imports."""

    def __init__(
        self, repository: Repository, limits: CheckLimits, consent: Callable[[str], None]
    ) -> None:
        self._repository = repository
        self._limits = limits
        self._consent = consent
        self._projects: dict[Path, Project] = {}

    def configured(self, config: TextFile, claim: Claim) -> ReadClaim:
        """A stranger's configuration chooses neither the axioms nor a program that is run."""
        settings = parse_settings(config.text, str(claim.config), takes_any_keys=True)
        project = self._project_of(
            config.path, settings["challenge_module"], settings["solution_module"]
        )
        challenge = project.read(settings["challenge_module"], self._limits)
        _require_imports(project, challenge.sources)
        asked = settings["permitted_axioms"]
        permitted = (*(each for each in STANDARD_AXIOMS if each in asked), *claim.permitted_axioms)
        notes = [
            f"The configuration permits the axiom {axiom}, which is not taken on its word. See --permit-axiom."
            for axiom in asked
            if axiom not in permitted
        ]
        notes += [
            f"The configuration names a program for the kernel {kernel}, which is not run. See --certify-with."
            for kernel in settings["external_kernels"]
        ]
        statement = Statement(
            challenge.sources,
            origin=challenge.places[challenge.sources.root_file].name,
            targets=Targets(
                theorems=settings["theorem_names"],
                holes=settings["definition_names"],
                axioms=permitted,
            ),
            is_trusted=False,
        )
        solution = project.read(settings["solution_module"], self._limits)
        return ReadClaim(project, statement, challenge.places, solution, notes)

    def answering(self, problem: Problem, declared: Declared, claim: Claim) -> ReadClaim:
        """The referee's own files are compiled with none of the stranger's options."""
        project = self._project(declared.project)
        own = Sources(PROBLEM_MODULE, problem.files)
        files = dict(own.files)
        options: dict[str, Mapping[str, str]] = {
            path: {"autoImplicit": "false"} for path in own.files
        }
        places: dict[str, Place] = {}
        project.fetch_for(own.outside_imports())
        for module in own.outside_imports():
            if root_of(module) in project.dependencies.library_roots:
                continue
            if root_of(module) in STANDARD_ROOTS:
                raise BadInput(
                    f"{problem.name} imports {module}, and the repository pins no commit that its upstream has "
                    f"published. {' '.join(project.dependencies.warnings)}".strip()
                )
            imported = project.read(module, self._limits)
            for path in imported.sources.files.keys() - own.files.keys():
                files[path] = imported.sources.files[path]
                options[path] = imported.sources.options.get(path, {})
                places[path] = imported.places[path]
        sources = Sources(PROBLEM_MODULE, dict(sorted(files.items())), options)
        _require_imports(project, sources)
        statement = Statement(
            sources,
            origin=problem.name,
            theorem=problem.theorem,
            axioms=claim.permitted_axioms,
            answer=claim.answer,
            is_trusted=False,
        )
        notes = []
        if places:
            theirs = ", ".join(sorted(place.name for place in places.values())[:5])
            notes.append(
                f"{problem.name} imports the claim's own files, which decide what it means: {theirs}."
            )
        return ReadClaim(
            project, statement, places, project.read(declared.module, self._limits), notes
        )

    def _project(self, folder: Path) -> Project:
        if folder not in self._projects:
            self._projects[folder] = Project(self._repository, folder, self._consent)
        return self._projects[folder]

    def _project_of(self, config: Path, challenge: str, solution: str) -> Project:
        """Return the nearest package that has both modules, unless both lie beside the configuration in none."""
        beside = self._project(config.parent)
        packages = list(filter(lakefile.is_a_package, self._repository.folders_above(config)))
        lone_challenge = beside.find(challenge) if beside.find(solution) else None
        for project in map(self._project, packages):
            stated = project.find(challenge)
            solved = project.find(solution)
            if not stated or not solved or (lone_challenge and stated.file != lone_challenge.file):
                continue
            # Seen from a package of challenges, the challenge may have the solution's name.
            if stated.file != solved.file or challenge == solution:
                return project
        if packages and not lone_challenge:
            return self._project(packages[-1])
        return beside


def _require_imports(project: Project, statement: Sources) -> None:
    for module in statement.outside_imports():
        if root_of(module) not in project.dependencies.library_roots:
            raise project.missing(module)


def read_problem(statement: Statement, repository: Repository, project: Path | None) -> Problem:
    """Take in the modules of the problem's own project, unless that is the stranger's.

    `project` is the one that the problem's set names. A file's project is the one that it lies in.
    """
    file = Path(statement.origin).resolve()
    if file.is_file():
        project = next(filter(lakefile.is_a_package, file.parents), file.parent)
    folders = [project, *lakefile.source_folders(project)] if project else []
    texts = dict(statement.sources.files)
    texts[PROBLEM_FILE] = texts.pop(statement.sources.root_file)

    def find(path: str) -> str | None:
        if path in texts:
            return texts[path]
        if root_of(file_module(path)) in STANDARD_ROOTS:
            return None
        for found in (folder / path for folder in folders):
            is_the_strangers = any(
                each.is_relative_to(repository.top) for each in (found, found.resolve())
            )
            if found.is_file() and not is_the_strangers:
                return read_text(found)
        return None

    return Problem(statement.origin, Sources.gather(PROBLEM_MODULE, find).files, statement.theorem)
