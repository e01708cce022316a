"""The files around a published proof that Lake and Comparator read."""

import json
import os
from collections.abc import Collection
from pathlib import Path, PurePosixPath

import tomlkit

from harness.files import JsonObject
from harness.lean.environment import Environment, lean_flags
from harness.lean.projects import lakefile
from harness.lean.projects.packages import project_folder
from harness.lean.publishing.layout import CHALLENGE, SOLUTION, Layout, Solve
from harness.lean.source.scanner import Sources, module_file, split_name
from harness.records.address import Address, locate, without_credentials
from harness.records.outcomes import STANDARD_AXIOMS

CONFIG = "comparator.json"
_PACKAGE = "solve"
_PACKAGES = ".lake/packages"


def project_files(solve: Solve, layout: Layout) -> dict[str, str]:
    """Return the layout's Lean files, with all that makes them a Lake project and a claim for Comparator."""
    environment = solve.environment
    sources = Sources(CHALLENGE, layout.files)
    packages = _packages(environment, sources.outside_imports())
    holes = solve.challenge.holes
    config = {
        "challenge_module": CHALLENGE,
        "solution_module": SOLUTION,
        "theorem_names": [] if layout.theorem in holes else [layout.theorem],
        "definition_names": holes,
        "permitted_axioms": [*STANDARD_AXIOMS, *solve.receipt.further_axioms],
        "enable_nanoda": False,
    }
    manifest = {
        "version": "1.1.0",
        "packagesDir": _PACKAGES,
        "packages": packages,
        "name": _PACKAGE,
        "lakeDir": ".lake",
    }
    return layout.files | {
        CONFIG: _json(config),
        "lakefile.toml": _lakefile(environment, packages, sources),
        "lake-manifest.json": _json(manifest),
        "lean-toolchain": f"leanprover/lean4:v{environment.toolchain.version}\n",
        ".gitignore": "/.lake\n",
    }


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _lakefile(environment: Environment, packages: list[JsonObject], sources: Sources) -> str:
    roots = sorted({split_name(module)[0] for module in sources.imports()})
    raised = environment.raised
    settings = {
        "name": _PACKAGE,
        "defaultTargets": [CHALLENGE, SOLUTION],
        "weakLeanArgs": [*raised.stack_flags, *lean_flags(raised.options)],
        # `weak` lets through an option that only a library declares. As a key, a name
        # would be quoted, and Lake would not split it at its dots.
        "leanOptions": [
            {"name": f"weak.{name}", "value": _option(value)}
            for name, value in environment.options.items()
        ],
        "require": [_requirement(each) for each in packages if not each["inherited"]],
        "lean_lib": [{"name": root} for root in roots],
    }
    return tomlkit.dumps({key: value for key, value in settings.items() if value})


def _option(value: str) -> bool | int | str:
    if value in ("true", "false"):
        return value == "true"
    return int(value) if value.isdecimal() else value


def _requirement(package: JsonObject) -> JsonObject:
    if package["type"] == "path":
        return {"name": package["name"], "path": package["dir"]}
    source = {"git": package["url"], "rev": package["inputRev"], "subDir": package.get("subDir")}
    return {"name": package["name"]} | {key: value for key, value in source.items() if value}


def _packages(environment: Environment, imports: Collection[str]) -> list[JsonObject]:
    """Return the manifest's entries. A project that only gathers libraries, as for Mathlib, is not itself required."""
    if environment.project is None or all(_is_core(environment, each) for each in imports):
        return []
    place = locate(environment.project.place)
    folder = project_folder(place)
    name = environment.project.name
    listed = [_entry(each) for each in lakefile.dependencies(folder)]
    if isinstance(place, Address):
        own = {"type": "git", "url": place.url, "rev": place.commit, "inputRev": place.commit}
        itself: JsonObject = own | {"subDir": place.folder or None}
        inside = PurePosixPath(_PACKAGES, name, place.folder)
        listed = [_moved(each, folder, inside) for each in listed]
    else:
        itself = {"type": "path", "dir": str(place)}
    has_local_packages = any(each["type"] == "path" for each in listed)
    if not has_local_packages and not any(_has_module(folder, each) for each in imports):
        return listed
    itself |= {"name": name, "inherited": False, "configFile": _config_file(folder)}
    return [itself, *(each | {"inherited": True} for each in listed)]


def _entry(dependency: lakefile.Dependency) -> JsonObject:
    entry = {**(dependency.entry or {}), "name": dependency.name, "scope": ""}
    entry["inherited"] = not dependency.is_direct
    if not dependency.url:
        return entry | {"type": "path", "dir": str(dependency.folder.resolve())}
    url = without_credentials(dependency.url)
    return entry | {"url": url, "inputRev": dependency.commit}


def _moved(entry: JsonObject, checkout: Path, inside: PurePosixPath) -> JsonObject:
    """Return the entry of a package that lies in the project's repository, as seen from one that requires it."""
    if entry["type"] != "path":
        return entry
    return entry | {"dir": str(inside / os.path.relpath(entry["dir"], checkout.resolve()))}


def _is_core(environment: Environment, module: str) -> bool:
    return (
        environment.toolchain.root / "lib/lean" / (module_file(module, ".olean") or "")
    ).is_file()


def _has_module(package: Path, module: str) -> bool:
    path = module_file(module) or ""
    return any((folder / path).is_file() for folder in lakefile.source_folders(package))


def _config_file(package: Path) -> str:
    return "lakefile.lean" if (package / "lakefile.lean").is_file() else "lakefile.toml"
