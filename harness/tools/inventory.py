"""What the agent's sandbox really holds, found by looking inside it."""

from harness.sandbox import Box, Sandbox, run

_PROGRAMS = {
    "gp": "PARI/GP (`gp`)",
    "sage": "SageMath (`sage`)",
    "gap": "GAP (`gap`)",
    "cadical": "the SAT solver `cadical`",
    "gcc": "`gcc`",
    "rg": "`rg`",
    "pantograph-repl": "Pantograph (`pantograph-repl`)",
}
# By a file of each, since PyPI's `pantograph` is an unrelated library with no server.
_PACKAGES = {
    "sympy/__init__.py": "SymPy",
    "mpmath/__init__.py": "mpmath",
    "numpy/__init__.py": "NumPy",
    "flint/__init__.py": "python-flint",
    "networkx/__init__.py": "networkx",
    "pantograph/server.py": "PyPantograph",
    "lean_dojo/__init__.py": "LeanDojo",
}
_SCRIPT = f"""
for name in {" ".join(_PROGRAMS)}; do type -P "$name" >/dev/null && echo "$name -"; done
for python in $(type -aP python3); do
  "$python" -c '
import os, sys
for file in sys.argv[1:]:
    if any(os.path.exists(os.path.join(folder, file)) for folder in sys.path if folder):
        print(file, sys.executable)' {" ".join(_PACKAGES)}
done
"""


async def describe_tools(sandbox: Sandbox, box: Box) -> str:
    found: dict[str, str] = {}
    for line in (await run(sandbox, box, ["bash", "-c", _SCRIPT], seconds=120)).stdout.splitlines():
        found.setdefault(*line.partition(" ")[::2])
    parts = [name for program, name in _PROGRAMS.items() if program in found]
    for python in dict.fromkeys(found[file] for file in _PACKAGES if file in found):
        names = ", ".join(name for file, name in _PACKAGES.items() if found.get(file) == python)
        parts.append(f"`{python.removeprefix('/opt/toolbox/bin/')}` with {names}")
    return f"Installed: {'; '.join(parts)}."
