"""Turning a project, given as a folder or by its address, into an environment of frozen libraries."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from harness.errors import BadInput, SetupFault
from harness.files import JsonObject, async_locked
from harness.lean.environment import Environment, Library, Origin
from harness.lean.projects import catalogue, git, lakefile
from harness.lean.projects.artifacts import cache_folders, compiled_files
from harness.lean.projects.build import Build
from harness.lean.projects.catalogue import Entry
from harness.lean.projects.frozen import freeze
from harness.lean.projects.lake import Lake
from harness.lean.projects.packages import (
    Package,
    Workspace,
    read_workspace,
    unbuilt_modules,
)
from harness.lean.projects.targets import built_targets, library_target
from harness.lean.releases import ensure_release, releases_host
from harness.lean.toolchain import Release, Toolchain, find_toolchain, installed_release
from harness.progress import announce
from harness.records.address import Address, locate, without_credentials
from harness.sandbox import Mount, Sandbox
from harness.toolbox import Toolbox

OnToolchain = Callable[[Toolchain], Awaitable[object]]


@dataclass(frozen=True)
class ProjectRequest:
    project: str | Path
    """A folder, or an address."""
    imports: Collection[str] = ()
    """Modules that will be imported. Those of them that a folder has not built are built."""
    own_modules: bool = True
    """Without this, the project's own modules are left out, and only its dependencies are a library."""


async def set_up(
    request: ProjectRequest,
    sandbox: Sandbox,
    toolbox: Toolbox,
    on_toolchain: OnToolchain | None = None,
) -> Environment:
    """Fetch, build and freeze whatever is not in our cache yet.

    `on_toolchain` is awaited before anything is built, so that a toolchain that is of no use is refused early.
    """
    place = locate(request.project)
    if isinstance(place, Address):
        place = await asyncio.to_thread(git.pin, place)
        if request.own_modules and (environment := await _set_up_earlier(place, toolbox)):
            return environment
    project = await asyncio.to_thread(_Project.read, place, request)
    toolchain = await _toolchain(project, toolbox)
    if on_toolchain:
        await on_toolchain(toolchain)
    file = catalogue.entry_file(place, project.variant)
    async with async_locked(file):
        entry = catalogue.read_entry(file)
        environment = (
            entry.environment(toolchain) if entry and entry.state == project.state else None
        )
        environment = environment or _built_for_other_imports(project, toolchain, file)
        return environment or await _make(project, request, sandbox, toolchain, file)


@dataclass(frozen=True)
class _Project:
    """A project as it was found, and what is wanted of it."""

    workspace: Workspace
    packages: list[Package]
    """Those that become libraries."""
    is_built_whole: bool
    """Whether we build its main libraries, because nothing of it is built."""
    missing: list[str]
    """Further modules to build."""
    own_modules: bool
    state: str

    @classmethod
    def read(cls, place: Address | Path, request: ProjectRequest) -> "_Project":
        workspace = read_workspace(place)
        if request.own_modules and not lakefile.is_a_package(workspace.root.folder):
            raise BadInput(
                f"{place} is not a Lake project: it has no lakefile.toml or lakefile.lean."
            )
        if request.own_modules:
            packages = buildable = workspace.packages
        else:
            # A folder that the project requires, and has not built, is compiled as a part of the submission.
            packages = [
                each
                for each in workspace.packages[1:]
                if each.compiled or _is_from_a_repository(each)
            ]
            buildable = [each for each in packages if _is_from_a_repository(each)]
        is_built_whole = request.own_modules and not any(package.compiled for package in packages)
        # An address means the same for everyone.
        is_fixed = isinstance(place, Address) and request.own_modules
        missing = [] if is_fixed else unbuilt_modules(buildable, request.imports)
        builds = is_built_whole or bool(missing)
        state = workspace.state(packages, builds=builds) if isinstance(place, Path) else ""
        return cls(workspace, packages, is_built_whole, missing, request.own_modules, state)

    @property
    def variant(self) -> object:
        return [self.own_modules, self.missing]

    def targets(self) -> list[str]:
        """Return all that must be up to date, as Lake names it."""
        targets = [target for package in self.packages for target in built_targets(package)]
        targets += [f"+{module}" for module in self.missing]
        for package in self.packages if self.is_built_whole else ():
            if package.dependency is None or package.dependency.is_direct or package.is_mathlib:
                libraries = lakefile.main_libraries(package.folder)
                targets += [library_target(package, library) for library in libraries]
        return targets


def _is_from_a_repository(package: Package) -> bool:
    return bool(package.dependency and package.dependency.url)


async def _set_up_earlier(address: Address, toolbox: Toolbox) -> Environment | None:
    """An address that is set up needs neither its checkouts nor a network."""
    entry = catalogue.read_entry(catalogue.entry_file(address, [True, []]))
    if entry is None:
        return None
    toolchain = Toolchain.of_toolbox(toolbox)
    release = Release.named(entry.toolchain)
    if toolchain.digest != entry.toolchain_digest and release:
        toolchain = await ensure_release(release)
    return await asyncio.to_thread(entry.environment, toolchain)


def _built_for_other_imports(
    project: _Project, toolchain: Toolchain, file: Path
) -> Environment | None:
    """Return an earlier build of the same files that has the missing modules too. It then stands for this one."""
    for entry in catalogue.entries_of(project.workspace.place) if project.missing else ():
        if entry.state == project.state and entry.own_modules is project.own_modules:
            environment = entry.environment(toolchain)
            if environment and all(map(environment.provides, project.missing)):
                catalogue.write_entry(file, entry)
                return environment
    return None


async def _toolchain(project: _Project, toolbox: Toolbox) -> Toolchain:
    workspace = project.workspace
    own = Toolchain.of_toolbox(toolbox)
    name = lakefile.pinned_toolchain(workspace.root.folder)
    if not name:
        return own
    release = Release.named(name)
    needs_published_build = workspace.mathlib is not None and workspace.mathlib.compiled is None
    if release and needs_published_build and (releases_host() or installed_release(release)):
        return await ensure_release(release)
    if isinstance(workspace.place, Path):
        found = find_toolchain(name, toolbox, workspace.place)
    else:
        # A stranger must not choose the kernel, and what else is on this machine must not matter.
        found = own if release and release.version == own.version else None
    if found:
        return found
    if release is None:
        raise BadInput(
            f"{workspace.place} pins the toolchain {name[:200]!r}. Only Lean's own releases are installed, and the "
            "project must name one, as in leanprover/lean4:v4.33.0."
        )
    return await ensure_release(release)


async def _make(
    project: _Project, request: ProjectRequest, sandbox: Sandbox, toolchain: Toolchain, file: Path
) -> Environment:
    workspace = project.workspace
    targets = await asyncio.to_thread(project.targets)
    if project.is_built_whole and not targets:
        raise BadInput(f"{workspace.place} declares no library, and requires none.")
    caches = cache_folders(toolchain, workspace.root.folder)
    needs_a_build = project.is_built_whole or bool(project.missing)
    if (
        targets
        and not needs_a_build
        and not await _is_up_to_date(workspace, sandbox, toolchain, targets, caches)
    ):
        announce(
            f"The build in {workspace.place} is not that of its sources, so a copy is brought up to date."
        )
        needs_a_build = True
    build = None
    if needs_a_build:
        build = Build(
            catalogue.build_folder(file, workspace.place),
            workspace,
            f"{project.state} {toolchain.digest}",
        )
        await build.run(sandbox, toolchain, targets)
    libraries = await asyncio.to_thread(_freeze_all, project.packages, build, caches)
    if (
        isinstance(workspace.place, Path)
        and _Project.read(workspace.place, request).state != project.state
    ):
        raise SetupFault(
            f"{workspace.place} changed while it was being set up. Give the command again."
        )
    origin = Origin(str(workspace.place), workspace.root.name, _public_dependencies(workspace))
    environment = Environment(
        toolchain,
        libraries,
        lakefile.lean_options(workspace.root.folder),
        origin,
        raised=lakefile.raised_limits(workspace.root.folder),
    )
    name = lakefile.pinned_toolchain(workspace.root.folder) or toolchain.version
    entry = Entry.of(environment, name, project.state)
    catalogue.write_entry(file, replace(entry, own_modules=project.own_modules))
    if build:
        await asyncio.to_thread(catalogue.finish_build, build.folder)
    return environment


async def _is_up_to_date(
    workspace: Workspace,
    sandbox: Sandbox,
    toolchain: Toolchain,
    targets: list[str],
    caches: list[Path],
) -> bool:
    """Only Lake can tell whether a build is that of its sources. It is asked with every file read-only."""
    if any(tree.is_fetched for tree in workspace.trees):
        return False
    mounts = [Mount(tree.folder, str(tree.inside)) for tree in workspace.trees]
    variables = {}
    if caches:
        mounts.append(Mount(caches[0], "/opt/lake-cache"))
        variables["LAKE_CACHE_DIR"] = "/opt/lake-cache"
    lake = Lake(sandbox, toolchain, workspace, mounts, variables)
    result = await lake.run(
        ["build", "--no-build", *targets], f"Comparing {workspace.root.name} with its sources"
    )
    return result.succeeded


def _freeze_all(
    packages: list[Package], build: Build | None, caches: list[Path]
) -> tuple[Library, ...]:
    libraries = []
    for package in packages:
        if build:
            files = build.compiled_files(package)
        else:
            files = compiled_files(package.compiled, caches) if package.compiled else None
        if files is not None:
            libraries.append(freeze(package, files, are_ours=build is not None))
    return tuple(libraries)


def _public_dependencies(workspace: Workspace) -> list[JsonObject]:
    listed = []
    for dependency in filter(None, (package.dependency for package in workspace.packages)):
        described = {"name": dependency.name}
        if dependency.url and dependency.url.startswith("https://"):
            described["git"] = without_credentials(dependency.url)
            described["rev"] = dependency.commit
            if dependency.subfolder:
                described["subDir"] = dependency.subfolder
        listed.append(described)
    return listed
