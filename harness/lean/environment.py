"""A toolchain with the built libraries that statements import."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.files import digest
from harness.lean.artifacts import cache_folders, with_cached_artifacts
from harness.lean.hashing import hash_compiled
from harness.lean.source import blank_comments, module_file
from harness.lean.toolchain import Toolchain, find_toolchain
from harness.sandbox import Box, Limits, Mount
from harness.text_files import parse_toml, read_text
from harness.toolbox import Toolbox


@dataclass(frozen=True)
class Library:
    """One package's modules."""

    compiled: Path
    sources: tuple[Path, ...]
    is_guarded: bool = False
    """Whether it may hold problems and answers, so that an attempt sees only a part of it."""

    def source_of(self, path: str) -> Path | None:
        return next((folder / path for folder in self.sources if (folder / path).is_file()), None)


@dataclass(frozen=True)
class Environment:
    toolchain: Toolchain
    libraries: tuple[Library, ...] = ()
    """In the order in which they are searched."""
    options: dict[str, str] = field(default_factory=dict)
    """Lean options for challenges and submissions alike."""
    project: Path | None = None
    whole: "Environment | None" = None
    """What this is a part of, if it is."""

    @cached_property
    def digest(self) -> str:
        if self.whole:
            return self.whole.digest
        return digest([self.toolchain.digest, [hash_compiled(each.compiled) for each in self.libraries], self.options])

    @property
    def view_digest(self) -> str:
        """This also tells the parts of one environment apart, which `digest` does not."""
        return digest([self.digest, [str(library.compiled) for library in self.libraries]])

    @property
    def project_name(self) -> str:
        """The name by which another Lake project requires this one."""
        assert self.project
        manifest = self.project / "lake-manifest.json"
        known = json.loads(read_text(manifest)) if manifest.exists() else _lakefile(self.project)
        return str(known.get("name", self.project.name)).strip("«»")

    def provides(self, module: str) -> bool:
        path = module_file(module, ".olean")
        folders = (*(library.compiled for library in self.libraries), self.toolchain.root / "lib/lean")
        try:
            return path is not None and any((folder / path).is_file() for folder in folders)
        except OSError:
            return False

    @property
    def library_mounts(self) -> list[Mount]:
        return [Mount(each.compiled, f"/opt/library/{index}") for index, each in enumerate(self.libraries)]

    def box(self, mounts: Sequence[Mount], search: Sequence[str], limits: Limits, cwd: str = "/tmp") -> Box:
        """Return a box that holds this environment and `mounts`, where Lean looks for modules in `search` first."""
        libraries = self.library_mounts
        path = [*search, *(mount.target for mount in libraries), f"{self.toolchain.mount}/lib/lean"]
        env = {"PATH": self.toolchain.path, "LEAN_PATH": ":".join(path)}
        return Box([*self.toolchain.mounts, *libraries, *mounts], env, cwd, limits)


def lean_flags(options: Mapping[str, str]) -> list[str]:
    """`weak` lets through an option that only a library declares."""
    return [f"-Dweak.{name}={value}" for name, value in options.items()]


def load_environment(toolbox: Toolbox, project: Path | None, *, own_modules: bool = True) -> Environment:
    """Core Lean, or a built Lake project. Its lakefile is read, never run.

    Without `own_modules`, what the project itself has built is left out and only its packages are trusted.
    """
    if project is None:
        return Environment(Toolchain.of_toolbox(toolbox))
    project = project.expanduser().resolve()
    if own_modules and not any((project / name).is_file() for name in ("lakefile.toml", "lakefile.lean")):
        raise BadInput(f"{project} is not a Lake project: it has no lakefile.toml or lakefile.lean.")
    pinned = project / "lean-toolchain"
    name = read_text(pinned).strip() if pinned.exists() else ""
    toolchain = find_toolchain(name, toolbox, project) if name else Toolchain.of_toolbox(toolbox)
    packages = ([project] if own_modules else []) + package_folders(project)
    caches = cache_folders(toolchain, project)
    libraries = tuple(filter(None, (_library(package, caches, is_own=package == project) for package in packages)))
    if own_modules and not libraries:
        raise BadInput(f"{project} is not built. Run `lake build` there first.")
    return Environment(toolchain, libraries, _options(project), project)


def package_folders(project: Path) -> list[Path]:
    """Return where the project's dependencies are checked out."""
    file = project / "lake-manifest.json"
    if not file.exists():
        return []
    try:
        manifest = json.loads(read_text(file))
        checkouts = project / (manifest.get("packagesDir") or ".lake/packages")
        return [
            project / package["dir"]
            if package["type"] == "path"
            else checkouts / package["name"].strip("«»") / (package.get("subDir") or "")
            for package in manifest["packages"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} is not a Lake manifest: {error!r}.") from None


def local_packages(project: Path) -> list[Path]:
    """Return the packages that the project requires by their paths. It need not have a manifest yet."""
    paths = [each["path"] for each in _lakefile(project).get("require", []) if isinstance(each.get("path"), str)]
    if (project / "lakefile.lean").exists():
        text = blank_comments(read_text(project / "lakefile.lean"), keep_strings=True)
        found = re.findall(r'\brequire\s+\S+\s+from\s+("[^"]*"(?:\s*/\s*"[^"]*")*)', text)
        paths += ["/".join(re.findall(r'"([^"]*)"', each)) for each in found]
    return [(project / path).resolve() for path in paths]


def _library(package: Path, caches: Sequence[Path], *, is_own: bool) -> Library | None:
    build = package / _lakefile(package).get("buildDir", ".lake/build")
    compiled = next((folder.resolve() for folder in (build / "lib/lean", build / "lib") if folder.is_dir()), None)
    is_guarded = is_own or (package / "FormalConjectures").is_dir()
    return Library(with_cached_artifacts(compiled, caches), source_folders(package), is_guarded) if compiled else None


def source_folders(package: Path) -> tuple[Path, ...]:
    """Return the folders that a package's module paths start from."""
    lakefile = _lakefile(package)
    base = package / str(lakefile.get("srcDir", ""))
    names = [str(library.get("srcDir", "")) for library in lakefile.get("lean_lib", [])]
    if (package / "lakefile.lean").exists():
        names += re.findall(r'srcDir\s*:=\s*"([^"]*)"', read_text(package / "lakefile.lean"))
    return tuple(dict.fromkeys((base / name).resolve() for name in ["", *names]))


def _lakefile(package: Path) -> dict[str, Any]:
    file = package / "lakefile.toml"
    try:
        return parse_toml(read_text(file)) if file.exists() else {}
    except ValueError as error:
        raise BadInput(f"{file}: {error}.") from None


def _options(project: Path) -> dict[str, str]:
    """Return the package's `leanOptions`, and those on which all of its libraries agree. Linters are left out."""
    if (project / "lakefile.lean").exists():
        pairs = re.findall(r"⟨\s*`([\w.]+)\s*,\s*(?:\.of\w+\s+)?(true|false|\d+)\s*⟩", _lean_lakefile(project))
        options = dict(pairs)
    else:
        lakefile = _lakefile(project)
        each = [_flatten(library.get("leanOptions", {})).items() for library in lakefile.get("lean_lib", [])]
        options = _flatten(lakefile.get("leanOptions", {})) | dict(set.intersection(*map(set, each)) if each else ())
    named = {name.removeprefix("weak."): value for name, value in sorted(options.items())}
    return {name: value for name, value in named.items() if not name.startswith(("linter.", "warningAsError"))}


def _lean_lakefile(project: Path) -> str:
    return blank_comments(read_text(project / "lakefile.lean"))


def _flatten(table: object, prefix: str = "") -> dict[str, str]:
    if isinstance(table, list):  # The older spelling: [{name = ..., value = ...}].
        table = {entry["name"]: entry["value"] for entry in table}
    if not isinstance(table, dict):
        return {prefix[:-1]: str(table).lower() if isinstance(table, bool) else str(table)}
    return {name: text for key, value in table.items() for name, text in _flatten(value, f"{prefix}{key}.").items()}
