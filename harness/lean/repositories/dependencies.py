"""A stranger's dependencies. Only a standard library at a commit of its upstream is taken as a library.

Any other package is a part of the claim: it is compiled from its sources and judged with the proof.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.errors import BadInput
from harness.lean.projects import git, lakefile
from harness.lean.projects.lakefile import Dependency
from harness.lean.projects.standard import LEANS_ROOTS, UPSTREAMS, Pin
from harness.lean.repositories.repository import Repository, require_own_package_files
from harness.records.address import FULL_COMMIT, Address, without_credentials
from harness.sandbox.folder import walk


@dataclass(frozen=True)
class SourcePackage:
    name: str
    folder: Path
    top: Path
    """The checkout that it lies in."""
    address: Address | None = None
    """This is None for a package of the repository itself."""

    def source_folders(self) -> list[Path]:
        require_own_package_files(self.folder, self.top)
        return [
            each
            for each in lakefile.source_folders(self.folder)
            if each.is_relative_to(self.top) and ".lake" not in each.relative_to(self.top).parts
        ]


@dataclass
class Dependencies:
    """Nothing is fetched until a claim imports it. The methods that fetch block."""

    repository: Repository
    project: Path
    consent: Callable[[str], None]
    packages: list[SourcePackage] = field(default_factory=list)
    """In the order in which they are searched."""
    pins: dict[str, Pin] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    _unconfirmed: list[Dependency] = field(default_factory=list)
    """Those that are named as a standard library's upstream, which has not been asked yet."""
    _unfetched: list[Dependency] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._add_local(self.project)
        has_a_manifest = lakefile.read_manifest(self.project) is not None
        for each in lakefile.dependencies(self.project) if has_a_manifest else ():
            upstream = UPSTREAMS.get(each.name)
            if upstream and upstream.is_at(each.url or ""):
                self._unconfirmed.append(each)
                continue
            if upstream:
                place = without_credentials(each.url) if each.url else "a folder"
                self.warnings.append(
                    f"The dependency {each.name} comes from {place}, and not from {upstream.url}. It is judged as a "
                    "part of the claim."
                )
            if each.url:
                self._unfetched.append(each)
            else:
                self._add_local(each.folder.resolve())

    @property
    def library_roots(self) -> frozenset[str]:
        """A module that starts with one of these is never read from the repository."""
        names = [*self.pins, *(each.name for each in self._unconfirmed)]
        return LEANS_ROOTS.union(*(UPSTREAMS[name].roots for name in names if name in UPSTREAMS))

    def pins_under(self, roots: Collection[str]) -> list[Pin]:
        """Return the libraries whose modules have these roots, and all that they require."""
        names = [
            name
            for name in self.pins
            if name in UPSTREAMS and set(UPSTREAMS[name].roots) & set(roots)
        ]
        required = [each.name for name in names for each in _required_by(self.pins[name])]
        return [self.pins[name] for name in dict.fromkeys([*names, *required]) if name in self.pins]

    def confirm_the_libraries(self) -> bool:
        """Return whether there was any to confirm. One that its upstream has not published is left to the claim."""
        claimed = self._unconfirmed
        addresses = [
            replace(self._address_of(each), url=UPSTREAMS[each.name].url) for each in claimed
        ]
        self._ask(addresses)
        for each, address in zip(claimed, addresses, strict=True):
            # Many people may push a branch to Mathlib.
            if self._is_published(each, address, on_any_branch=False):
                tag = _tag_at(address)
                self.pins[each.name] = _pin(each.name, address, tag)
                self._compare_the_checkout(each, git.fetch(address, tag=tag))
            else:
                self._unfetched.append(each)
        self._unconfirmed = []
        for pin in list(self.pins.values()):
            for each in _required_by(pin):
                if each.url and each.name not in self.pins:
                    self.pins[each.name] = _pin(each.name, self._address_of(each), each.wanted)
        self._unfetched = [each for each in self._unfetched if each.name not in self.pins]
        return bool(claimed)

    def fetch_the_rest(self) -> bool:
        """Return whether there was any left."""
        wanted = self._unfetched
        addresses = [self._address_of(each) for each in wanted]
        self._ask(addresses)
        for each, address in zip(wanted, addresses, strict=True):
            top = git.fetch(address, tag=each.wanted)
            folder = (top / each.subfolder).resolve()
            if not folder.is_relative_to(top):
                raise BadInput(f"The dependency {each.name!r} lies outside its own repository.")
            if each.name not in UPSTREAMS:
                self._is_published(each, address, on_any_branch=True)
            self._compare_the_checkout(each, top)
            shown = replace(address, url=without_credentials(address.url), folder=each.subfolder)
            self.packages.append(SourcePackage(each.name, folder, top, shown))
        self._unfetched = []
        return bool(wanted)

    def _add_local(self, folder: Path) -> None:
        if any(folder == each.folder for each in self.packages):
            return
        if not folder.is_relative_to(self.repository.top):
            warning = (
                f"The dependency in {folder.name} lies outside the repository, so it is not read."
            )
            if warning not in self.warnings:  # Both the manifest and the lakefile name it.
                self.warnings.append(warning)
            return
        require_own_package_files(folder, self.repository.top)
        self.packages.append(
            SourcePackage(lakefile.package_name(folder), folder, self.repository.top)
        )
        for required in lakefile.local_packages(folder):
            self._add_local(required)

    def _address_of(self, dependency: Dependency) -> Address:
        address = Address(dependency.url or "", dependency.commit)
        if not FULL_COMMIT.fullmatch(address.commit) or not re.fullmatch(
            r"[^-\s\0][^\s\0]*", address.url
        ):
            raise BadInput(f"The manifest gives no repository and commit for {dependency.name!r}.")
        if not address.is_local:
            return address
        if self.repository.address and not self.repository.address.is_local:
            raise BadInput(
                f"The repository was fetched from elsewhere, yet it requires {address.url} on this machine."
            )
        if address.url.startswith("file://"):
            return address
        return replace(address, url=str((self.project / address.url).resolve()))

    def _ask(self, addresses: Sequence[Address]) -> None:
        new = [str(each) for each in addresses if not git.is_known(each)]
        if new:
            self.consent("\n  and ".join(map(without_credentials, dict.fromkeys(new))))

    def _is_published(
        self, dependency: Dependency, address: Address, *, on_any_branch: bool
    ) -> bool:
        """A host such as GitHub also serves the commits of every fork under the upstream's address."""
        history = git.history_of(address, on_any_branch=on_any_branch)
        named = f"The dependency {dependency.name} is at {address.commit[:12]}"
        url = without_credentials(address.url)
        if not history.has_the_commit:
            branches = "branch" if on_any_branch else "main branch"
            self.warnings.append(
                f"{named}, which no {branches} or tag of {url} holds. It is judged as a part of the claim."
            )
        elif history.tags.get(dependency.wanted, address.commit) != address.commit:
            self.warnings.append(f"{named}, which is not the {dependency.wanted} of {url}.")
        return history.has_the_commit

    def _compare_the_checkout(self, dependency: Dependency, fetched: Path) -> None:
        """The author's own copy is never used. One that was edited explains why the claim builds only for them."""
        checkout = dependency.checkout.resolve()
        if not checkout.is_relative_to(self.repository.top) or not checkout.is_dir():
            return
        for entry in walk(checkout, enter=lambda entry: not entry.name.startswith(".")):
            if not entry.is_file or not entry.name.endswith(".lean"):
                continue
            original = fetched / entry.path
            content = original.read_bytes() if original.is_file() else None
            if content is None or entry.read(len(content) + 1) != content:
                self.warnings.append(
                    f"The copy of {dependency.name} in {self.repository.name_of(checkout)} is not the commit "
                    f"{dependency.commit[:12]} that it claims to be: {entry.path} differs. The commit itself is used."
                )
                return


def _tag_at(address: Address) -> str:
    """Return the upstream's own tag for a commit, if it has one.

    Manifests name one commit by a tag, a branch or its hash. They must all lead to one build of the library.
    """
    tags = git.history_of(address, on_any_branch=False).tags
    return min((tag for tag, commit in tags.items() if commit == address.commit), default="")


def _pin(name: str, address: Address, tag: str) -> Pin:
    url = UPSTREAMS[name].url if name in UPSTREAMS else address.url
    address = replace(address, url=url)
    has_lean = (git.fetch(address, tag=tag) / "lakefile.lean").exists()
    return Pin(name, address, tag, lakefile="lakefile.lean" if has_lean else "lakefile.toml")


def _required_by(pin: Pin) -> list[Dependency]:
    return lakefile.dependencies(git.fetch(pin.address, tag=pin.tag))
