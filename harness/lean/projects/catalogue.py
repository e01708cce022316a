"""The list of the projects that are set up in our cache, and the removal of what none of them needs."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness.cache import (
    UNUSED_SECONDS,
    is_intact,
    read_value,
    remove_entry,
    trim,
    unused_entries,
    write_value,
)
from harness.files import JsonObject, cache_folder, digest
from harness.lean.environment import Environment, Library, Origin, RaisedLimits
from harness.lean.projects.frozen import libraries_folder
from harness.lean.toolchain import Toolchain
from harness.records.address import Address

_SECONDS_TO_KEEP_A_REPLACED_LIBRARY = 7 * 86_400
"""A campaign that began before its project changed may still be using it."""


@dataclass(frozen=True)
class Entry:
    """How one project was set up."""

    place: str
    name: str
    state: str
    """The state of a folder's files, for which this holds. An address has none."""
    toolchain: str
    toolchain_digest: str
    options: dict[str, str]
    dependencies: list[JsonObject]
    libraries: list[JsonObject]
    raised: JsonObject = field(default_factory=dict)
    own_modules: bool | None = None
    """Whether the project's own modules are among its libraries."""

    @classmethod
    def of(cls, environment: Environment, toolchain_name: str, state: str) -> "Entry":
        assert environment.project
        return cls(
            place=environment.project.place,
            name=environment.project.name,
            state=state,
            toolchain=toolchain_name,
            toolchain_digest=environment.toolchain.digest,
            options=environment.options,
            dependencies=list(environment.project.dependencies),
            libraries=[
                asdict(library) | {"folder": library.folder.name}
                for library in environment.libraries
            ],
            raised=asdict(environment.raised),
        )

    @property
    def folders(self) -> list[Path]:
        return [libraries_folder() / library["folder"] for library in self.libraries]

    def environment(self, toolchain: Toolchain) -> Environment | None:
        """Return None unless this is the toolchain that it was built with, and its libraries are intact."""
        if toolchain.digest != self.toolchain_digest or not all(map(is_intact, self.folders)):
            return None
        libraries = (
            Library(folder, each["digest"], each["is_guarded"])
            for folder, each in zip(self.folders, self.libraries, strict=True)
        )
        return Environment(
            toolchain,
            tuple(libraries),
            self.options,
            Origin(self.place, self.name, self.dependencies),
            raised=RaisedLimits(**self.raised),
        )


@dataclass(frozen=True)
class Listed:
    place: str
    name: str
    lean: str
    size: int
    """The bytes of its libraries. Projects that have the same library share it."""
    is_finished: bool


def entry_file(place: Address | Path, variant: object) -> Path:
    """`variant` tells apart the ways in which one project can be set up."""
    return cache_folder() / "projects" / f"{_key(str(place))}-{digest(variant)[:8]}.json"


def build_folder(file: Path, place: Address | Path) -> Path:
    """Return where the entry of `file` is built, and note for the list whose build that is."""
    folder = cache_folder() / "builds" / file.stem
    write_value(folder.with_suffix(".json"), str(place))
    return folder


def finish_build(folder: Path) -> None:
    remove_entry(folder)
    remove_entry(folder.with_suffix(".json"))


def read_entry(file: Path) -> Entry | None:
    stored = read_value(file)
    if stored:
        return Entry(**stored)
    return None


def entries_of(place: Address | Path) -> list[Entry]:
    """Return every way in which this project has been set up."""
    return list(filter(None, map(read_entry, sorted(_files_of(str(place), "projects")))))


def write_entry(file: Path, entry: Entry) -> None:
    write_value(file, asdict(entry))
    _trim()


def is_set_up(address: Address) -> bool:
    return any(_files_of(str(address), "projects"))


def list_projects() -> list[Listed]:
    listed = {}
    for file in sorted((cache_folder() / "builds").glob("*.json")):
        place = read_value(file)
        if place:
            listed[place] = Listed(place, "", "", _size([file.with_suffix("")]), is_finished=False)
    for entry in _entries().values():
        listed[entry.place] = Listed(
            entry.place, entry.name, entry.toolchain, _size(entry.folders), is_finished=True
        )
    return sorted(listed.values(), key=lambda each: each.place)


def remove_project(place: str) -> None:
    """Remove a project's libraries, unless another project has the same, and any build that was interrupted."""
    its_own = {file: entry for file, entry in _entries().items() if entry.place == place}
    for path in [*_files_of(place, "builds", "*"), *its_own]:
        remove_entry(path)
    needed = _needed_libraries()
    for folder in {folder for entry in its_own.values() for folder in entry.folders} - needed:
        remove_entry(folder)
    for view in (cache_folder() / "views").glob("*"):
        # A view links to its library's files, and keeps them on disk.
        if not (libraries_folder() / view.name.partition("-")[0]).exists():
            remove_entry(view)


def _key(place: str) -> str:
    return digest(place)[:16]


def _files_of(place: str, kind: str, ending: str = "*.json") -> list[Path]:
    return list((cache_folder() / kind).glob(f"{_key(place)}-{ending}"))


def _entries() -> dict[Path, Entry]:
    """Listing does not count as a use, so this leaves the files' times alone."""
    entries = {}
    for file in (cache_folder() / "projects").glob("*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            entries[file] = Entry(**json.loads(file.read_bytes())["value"])
    return entries


def _needed_libraries() -> set[Path]:
    return {folder for entry in _entries().values() for folder in entry.folders}


def _size(folders: list[Path]) -> int:
    files = (file for folder in folders for file in folder.rglob("*"))
    return sum(file.lstat().st_size for file in files)


def _trim() -> None:
    """A project from an address stays until it is removed. One from a folder goes with the folder, or when unused."""
    unused = set(unused_entries(cache_folder() / "projects", UNUSED_SECONDS))
    for file, entry in _entries().items():
        is_a_folder = bool(entry.state)
        if is_a_folder and (file in unused or not Path(entry.place).exists()):
            remove_entry(file)
    needed = _needed_libraries()
    for path in unused_entries(libraries_folder(), _SECONDS_TO_KEEP_A_REPLACED_LIBRARY):
        if path not in needed:
            remove_entry(path)
    trim(cache_folder() / "builds")
    trim(cache_folder() / "hashes")
