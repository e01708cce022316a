"""Finding the library's header beneath a file that begins with `module` and imports other submitted modules.

Such a file sees each module beneath it only as far as the imports on the way there allow. The header asks the same of
the library, so that the submitted modules can be imported over its snapshot.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from harness.lean.source.headers import plain_header
from harness.lean.source.scanner import file_module, read_header

_IMPORT = re.compile(r"\s(public\s)?(meta\s)?import\s(all\s)?(\S+)")
_MOST_IMPORTS = 200


@dataclass(frozen=True)
class _Access:
    """What a file gets of a module. An import states it for the file that it stands in."""

    is_public: bool
    is_meta: bool
    is_all: bool
    has_declarations: bool = True
    """Without them, a module is loaded only for its code."""

    def then(self, stated: "_Access") -> "_Access | None":
        """Return what the file gets of a module that this one imports, by the rules of Lean's `importModulesCore`."""
        has_declarations = self.has_declarations and (stated.is_public or self.is_all)
        is_meta = self.is_meta or (has_declarations and stated.is_meta)
        if not has_declarations and not is_meta:
            return None
        return _Access(
            is_public=self.is_public and stated.is_public,
            is_meta=is_meta,
            is_all=self.is_all and stated.is_all,
            has_declarations=has_declarations,
        )


_Import = tuple[str, _Access]


@dataclass(frozen=True)
class _Reached:
    """The imports of the library beneath a module, in the order in which Lean meets them."""

    early: Sequence[_Import]
    """Those that it meets before it has loaded any own module."""
    late: Sequence[_Import]


class ModuleHeaders:
    def __init__(self, files: Mapping[str, str]) -> None:
        """`files` has the text of each own module, by its path."""
        self._files = files
        self._reached: dict[_Import, _Reached | None] = {}

    def of(self, source: str) -> str | None:
        """Return None if no header loads the library as this file would, and in the same order."""
        stated = _imports_of(source)
        if stated is None:
            return None
        self._visit(stated)
        reached = self._beneath(stated)
        if reached is None:
            return None
        declared = {module for module, access in reached.early if access.has_declarations}
        if any(module not in declared for module, _ in (*reached.early, *reached.late)):
            return None
        added_late = (access for _, access in set(reached.late) - set(reached.early))
        if any(access.is_all or access.is_meta for access in added_late):
            return None
        return plain_header("\n".join(["module", *_lines([*reached.early, *reached.late])]))

    @cached_property
    def _own(self) -> dict[str, list[_Import] | None]:
        return {file_module(path): _imports_of(text) for path, text in self._files.items()}

    def _visit(self, imports: Sequence[_Import]) -> None:
        """Work out what is beneath each own module that these lead to. A long chain is too deep for recursion."""
        graph: dict[_Import, list[_Import]] = {}
        pending = list(imports)
        while pending:
            each = pending.pop()
            if each[0] in self._own and each not in graph and each not in self._reached:
                graph[each] = self._seen_through(each)
                pending += graph[each]
        with suppress(CycleError):  # Compiling reports a cycle.
            for each in TopologicalSorter(graph).static_order():
                if each in graph and self._can_follow(each):
                    self._reached[each] = self._beneath(graph[each])
        for each in graph:
            self._reached.setdefault(each, None)

    def _can_follow(self, own: _Import) -> bool:
        """What Lean loads beneath a `meta import all` depends on which path reaches the module first."""
        module, access = own
        return self._own[module] is not None and not (access.is_meta and access.is_all)

    def _seen_through(self, own: _Import) -> list[_Import]:
        module, access = own
        further = ((name, access.then(stated)) for name, stated in self._own[module] or ())
        return [(name, each) for name, each in further if each]

    def _beneath(self, imports: Sequence[_Import]) -> _Reached | None:
        early: list[_Import] = []
        late: list[_Import] = []
        has_loaded_an_own = False
        for each in imports:
            is_own = each[0] in self._own
            reached = self._reached.get(each) if is_own else _Reached([each], [])
            if reached is None:
                return None
            (late if has_loaded_an_own else early).extend(reached.early)
            late += reached.late
            has_loaded_an_own |= is_own
        reached = _Reached(list(dict.fromkeys(early)), list(dict.fromkeys(late)))
        return reached if len(reached.early) + len(reached.late) <= _MOST_IMPORTS else None


def _imports_of(source: str) -> list[_Import] | None:
    """Return None unless the file is a `module` with a plain header."""
    header = plain_header(source) if read_header(source).is_module else None
    if header is None:
        return None
    return [
        (module, _Access(is_public=bool(public), is_meta=bool(meta), is_all=bool(whole)))
        for public, meta, whole, module in _IMPORT.findall(header)
    ]


def _lines(imports: Sequence[_Import]) -> list[str]:
    """An import that adds nothing to a public one before it is left out, so that more files share a header."""
    lines: dict[str, None] = {}
    for module, access in imports:
        line = f"{'meta ' * access.is_meta}import {'all ' * access.is_all}{module}"
        if f"public {line}" not in lines:
            lines[f"{'public ' * access.is_public}{line}"] = None
    return list(lines)
