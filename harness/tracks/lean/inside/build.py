"""`lake build` inside the agent's sandbox: compiles what has changed under `Solution/`, then `Solution.lean`.

Given a file, it compiles only what that file imports.
"""

import os
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

BUILD = Path(".lake/build")


def _imports(file: Path) -> set[Path]:
    names = re.findall(r"(?m)^\s*(?:\w+\s+)*import\s+(?:all\s+)?(Solution\.\S+)", file.read_text(errors="replace"))
    paths = ["/".join(a or b for a, b in re.findall(r"«([^»]*)»|([^.]+)", name)) + ".lean" for name in names]
    return {Path(path) for path in paths if Path(path).is_file()}


def _compiled(file: Path) -> Path:
    return BUILD / file.with_suffix(".olean")


def main() -> int:
    os.chdir("/workspace")
    root = Path("Solution.lean")
    graph = {file: _imports(file) for file in [*sorted(Path("Solution").rglob("*.lean")), root] if file.is_file()}
    if wanted := sys.argv[1:]:
        needed: set[Path] = set()
        pending = _imports(Path(wanted[0]))
        while pending:
            needed |= pending
            pending = set().union(*(graph[file] for file in pending)) - needed
        graph = {file: graph[file] for file in needed}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        print("These import each other:", *error.args[1])
        return 1
    failed: set[Path] = set()
    for file in order:
        output = _compiled(file)
        if graph[file] & failed:
            failed.add(file)
            continue
        newest = max(path.stat().st_ctime_ns for path in [file, *map(_compiled, graph[file])])
        if file == root or not output.exists() or output.stat().st_mtime_ns <= newest:
            output.parent.mkdir(parents=True, exist_ok=True)
            output.unlink(missing_ok=True)
            if subprocess.run(["lean", "-o", output, file], check=False).returncode or not output.exists():
                failed.add(file)
    print(f"Not built: {', '.join(map(str, sorted(failed)))}" if failed else "Build completed.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
