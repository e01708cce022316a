"""`--help` explains every parameter, and sorts long lists under headings."""

import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import pytest
import typer.main
from typer.testing import CliRunner

from harness.cli import app


def walk(command: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    yield path, command
    for name, each in getattr(command, "commands", {}).items():
        yield from walk(each, f"{path} {name}".strip())


COMMANDS = dict(walk(typer.main.get_command(app)))
LEAVES = [path for path, command in COMMANDS.items() if not hasattr(command, "commands")]
LOAD = "--jobs --max-calls --max-lean"
CLUSTER = "--lease --ray --attempt-cores --attempt-memory"
OUTPUT = "--detach --notify --results --json"
HEADINGS = {
    "": {
        "Options": "--version --help",
        "Get started": "demo doctor",
        "Run a campaign": "run tell stop resume continue",
        "Read the results": "status search leaderboard report show",
        "Check proofs and grade answers": "check verify grade judge sheets",
        "Audit, correct and share the record": "audit export claims copy correct",
        "Prepare problems and papers": "problems projects papers renew",
        "Serve people and programs": "serve mcp",
    },
    "run": {
        "Arguments": "PROBLEMS",
        "What to run": "--name --theorem --only --split --screen --leave-out-broken --register-only --timestamp",
        "Models": "--model --agent --prompt --start-from --base-url --price --mode --batch",
        "Budget": "--budget --attempts --yes --max-usd --max-total-usd --max-time --max-working-time",
        "Lean and its checkers": "--project --expose --certify-with",
        "Sandbox": "--papers --cutoff --sandbox --image --toolbox",
        "Load on the machine": LOAD,
        "Cluster": CLUSTER,
        "Results and output": OUTPUT,
        "Other options": "--help",
    },
    "resume": {
        "Arguments": "NAME",
        "Budget": "--max-total-usd",
        "If the set-up has changed": "--project --papers --accept-changes --timestamp",
        "Load on the machine": LOAD,
        "Cluster": CLUSTER,
        "Results and output": OUTPUT,
        "Other options": "--help",
    },
    "continue": {
        "Arguments": "ATTEMPT...",
        "What to run": "--name",
        "Models": "--model --prompt --base-url --price",
        "Budget": "--max-usd --yes --max-total-usd --max-time --max-working-time",
        "Sandbox": "--papers",
        "Load on the machine": LOAD,
        "Cluster": CLUSTER,
        "Results and output": OUTPUT,
        "Other options": "--help",
    },
    "check": {
        "Arguments": "PROBLEM SOLUTION",
        "What to check": "--theorem --answer --expect --comparator --batch",
        "Lean and its checkers": "--project --yes --certify --certify-with --header --expose --permit-axiom",
        "Limits": "--timeout --max-memory --max-source --max-export",
        "Sandbox": "--sandbox",
        "Cluster": "--ray",
        "Results and output": "--write-comparator --show --out --json",
        "Other options": "--help",
    },
    "serve": {
        "What to offer": "--problems --allow-statements",
        "Address and access": "--host --port --token --allow-host --allow-control",
        "Lean and its checkers": "--project --yes --certify-with --expose",
        "Limits": "--timeout --max-queue --max-rate",
        "Sandbox": "--sandbox",
        "Results and output": "--results",
        "Other options": "--help",
    },
    "problems import": {
        "Arguments": "KIND SOURCE...",
        "What to import": "--only --allow-missing --give-answers --folder --confirm --splits",
        "Lean and its checkers": "--header",
        "Sandbox": "--sandbox",
        "Results and output": "--out --json",
        "Other options": "--help",
    },
    "stop": {"Arguments": "NAME|ATTEMPT", "Options": "--end --check --grace --results --help"},
}


def help_of(path: str) -> str:
    result = CliRunner().invoke(app, [*path.split(), "--help"])
    assert result.exit_code == 0, result.output
    return result.output


def sections_of(path: str) -> dict[str, list[str]]:
    """Return each heading in the help, with the names that are listed beneath it."""
    found = re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", help_of(path))
    return {title: re.findall(r"(?m)^  (?:-\w, )?(\S+)", rows) for title, rows in found}


def visible(path: str) -> list[Any]:
    return [parameter for parameter in COMMANDS[path].params if not parameter.hidden]


@pytest.mark.parametrize("path", COMMANDS)
def test_every_visible_parameter_is_explained_in_a_sentence(path: str) -> None:
    shown = " ".join(help_of(path).split())
    for parameter in visible(path):
        assert re.fullmatch(r"[A-Z]\S*( \S+){3,}\.", parameter.help or ""), parameter.name
        assert parameter.help in shown, parameter.name


@pytest.mark.parametrize("path", HEADINGS)
def test_the_headings_have_the_right_names_beneath_them(path: str) -> None:
    assert [(title, " ".join(names)) for title, names in sections_of(path).items()] == [
        *HEADINGS[path].items()
    ]


@pytest.mark.parametrize("path", LEAVES)
def test_every_option_is_listed_once_and_a_long_list_has_headings(path: str) -> None:
    options = [
        max(each.opts, key=len) for each in visible(path) if each.param_type_name == "option"
    ]
    sections = {title: names for title, names in sections_of(path).items() if title != "Arguments"}
    assert sorted(name for names in sections.values() for name in names) == sorted(
        [*options, "--help"]
    )
    if len(options) > 8:
        assert sections["Other options"] == ["--help"]
    else:
        assert [*sections] == ["Options"]


@pytest.mark.parametrize("path", LEAVES)
def test_help_fits_a_terminal_and_ends_with_an_example_on_one_line(path: str) -> None:
    *lines, example = help_of(path).splitlines()
    assert example.startswith(f"Example: erdos {path}")
    assert max(map(len, lines)) <= 80


def test_placeholders_and_defaults_are_shown_whole() -> None:
    assert "--toolbox NAME[+PACKAGE...]\n" in help_of("run")
    assert "default: papers]" in " ".join(help_of("papers info").split())
    assert "default:" not in help_of("claims").partition("--source")[2].partition("--set")[0]


@pytest.mark.parametrize("path", ["", "run", "problems"])
def test_help_does_not_import_rich(path: str) -> None:
    code = "import sys, harness.cli; harness.cli.app(standalone_mode=False); sys.exit('rich' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, *path.split(), "--help"], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert done.stderr == ""
    assert done.stdout.startswith("Usage:")


def test_help_imports_nothing_heavy():
    code = (
        "import sys, harness.cli; print(*{'sqlalchemy', 'pydantic', "
        "'openai', 'anthropic', 'asyncio'} & {*sys.modules})"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
        == "\n"
    )


def test_a_check_imports_no_client_and_no_events():
    code = (
        "import sys, harness.services.checking.submissions; "
        "print(*{'aiohttp', 'sqlalchemy', 'harness.records.events'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
