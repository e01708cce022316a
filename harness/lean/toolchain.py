"""Finding Lean toolchains: the toolbox's, elan's, or one in a folder."""

import os
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.errors import BadInput
from harness.lean.hashing import hash_compiled
from harness.sandbox import Mount
from harness.toolbox import MOUNT, Toolbox


def version_key(version: str) -> tuple[int, ...]:
    """Return a key that orders versions. A release candidate comes before its release."""
    release, _, candidate = version.partition("-")
    numbers = [int(number) for number in re.findall(r"\d+", release)]
    return (*[*numbers, 0, 0][:3], 0 if candidate else 1, *map(int, re.findall(r"\d+", candidate)))


@dataclass(frozen=True)
class Toolchain:
    root: Path
    version: str
    toolbox: Toolbox | None = None
    """Set when this is the toolbox's own Lean, which every sandbox has already."""

    @classmethod
    def of_toolbox(cls, toolbox: Toolbox) -> "Toolchain":
        return cls(toolbox.root, toolbox.packages["lean4"]["version"], toolbox)

    @classmethod
    def at(cls, root: Path) -> "Toolchain | None":
        try:
            header = (root / "include/lean/version.h").read_text()
        except OSError:
            return None
        found = re.search(r'LEAN_VERSION_STRING\s+"([^"]+)"', header)
        return cls(root.resolve(), found[1]) if found and (root / "bin/lean").exists() else None

    @property
    def mount(self) -> str:
        return MOUNT if self.toolbox else "/opt/lean"

    @property
    def mounts(self) -> list[Mount]:
        return [] if self.toolbox else [Mount(self.root, self.mount)]

    @property
    def path(self) -> str:
        return f"{MOUNT}/bin" if self.toolbox else f"{self.mount}/bin:{MOUNT}/bin"

    @cached_property
    def digest(self) -> str:
        return self.toolbox.packages["lean4"]["sha256"] if self.toolbox else hash_compiled(self.root / "lib/lean")


def _elan_folder() -> Path:
    return Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan") / "toolchains"


def elan_toolchains() -> list[Toolchain]:
    """Return what elan has installed, oldest first."""
    found = filter(None, map(Toolchain.at, _elan_folder().glob("*")))
    return sorted(found, key=lambda toolchain: version_key(toolchain.version))


def find_toolchain(name: str, toolbox: Toolbox, beside: Path) -> Toolchain:
    """Find what a `lean-toolchain` file in the folder `beside` means by `name`. Nothing is downloaded."""
    version = name.rpartition(":")[2].removeprefix("v")
    full = name if ":" in name else f"leanprover/lean4:{name}"
    spellings = [name, full, re.sub(r":(?=\d)", ":v", full)]
    folders = [_elan_folder() / spelling.replace("/", "--").replace(":", "---") for spelling in spellings]
    for folder in [*folders, beside / Path(name).expanduser()]:
        if toolchain := Toolchain.at(folder):
            return toolchain
    if (own := Toolchain.of_toolbox(toolbox)).version == version:
        return own
    on_path = Toolchain.at(Path(program).resolve().parent.parent) if (program := shutil.which("lean")) else None
    if on_path and on_path.version == version:
        return on_path
    raise BadInput(f"The Lean toolchain {name} is not installed. Install it with: elan toolchain install {name}")
