"""Keeping one submitter's compiled modules from one check to the next.

They are untrusted like any others. A module that has not changed, and whose imports have not, is not compiled again.
"""

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from harness.files import digest, remove_tree
from harness.lean.source import Sources, module_file


@dataclass
class BuildMemory:
    folder: Path
    is_in_use: bool = False
    _compiled: dict[str, str] = field(default_factory=dict)
    """For each module in the folder, the hash of all that it was compiled from."""
    _wanted: dict[str, str] = field(default_factory=dict)

    def start(self, sources: Sources) -> set[str]:
        """Return the modules of `sources` that need not be compiled."""
        imports, self._wanted = sources.imports(), {}
        try:
            order = list(TopologicalSorter(imports).static_order())
        except CycleError:
            order = []
        for module in filter(imports.__contains__, order):
            text = sources.files[module_file(module) or ""]
            self._wanted[module] = digest([text, [self._wanted.get(each) for each in imports[module]]])
        done = {module for module, key in self._wanted.items() if self._compiled.get(module) == key}
        self._compiled = {module: self._compiled[module] for module in done}
        return done

    def note_compiled(self, module: str) -> None:
        self._compiled[module] = self._wanted[module]

    def forget(self) -> None:
        remove_tree(self.folder)
        self._compiled.clear()
