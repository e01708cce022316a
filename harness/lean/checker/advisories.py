"""Known faults of Lean's kernel, by version."""

import tomllib
from pathlib import Path

from harness.lean.toolchain import version_key


def open_advisories(version: str) -> list[str]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["advisory"]
    return [
        f"{advisory['id']}: {advisory['summary']} (fixed in {advisory['fixed_in']})"
        for advisory in listed
        if version_key(version) < version_key(advisory["fixed_in"])
    ]
