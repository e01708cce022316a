"""The commands that the docs and `--help` show are run as they stand, against the scripted server."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer.main
from authority import Authority
from helpers import PROOF, ROOT, TRUE, read_csv, save_csv, wait_until
from scripted import Turn, answers_a_trial, call, in_order, write
from scripted_batches import BatchServer
from serving import start

from harness.cli import app
from harness.files import cache_folder
from harness.problems.sets import read_selection

FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = {page.stem: page.read_text() for page in FILES}
NOT_RUN = (
    "--ray",  # test_cluster.py runs these options, in a network namespace.
    "erdos serve",
    "erdos demo",
    "https://",
    "erdos run fme",  # It needs Mathlib.
)


def commands_in(text):
    blocks = "\n".join(re.findall(r"(?ms)^```\w*\n(.*?)^```", text)).replace("\\\n", "")
    parts = (
        part.strip()
        for line in blocks.splitlines()
        for part in re.split("  #| > ", line)[0].split("&&")
    )
    return [part for part in parts if part.startswith("erdos ")]


def leaves(command, path=()):
    for name, each in getattr(command, "commands", {}).items():
        yield from (
            leaves(each, (*path, name)) if hasattr(each, "commands") else [((*path, name), each)]
        )


COMMANDS = dict(leaves(typer.main.get_command(app)))


def parse(line):
    words = shlex.split(line)[1:]
    path = next(path for path in COMMANDS if tuple(words[: len(path)]) == path)
    COMMANDS[path].make_context("erdos", words[len(path) :])
    return path


def test_every_command_has_an_example_that_it_accepts():
    for path, command in COMMANDS.items():
        assert parse(re.search(r"Example: (erdos .*)", command.help)[1]) == path


def test_the_docs_name_only_options_pages_and_headings_that_exist():
    options = {
        name
        for each in COMMANDS.values()
        for p in each.params
        for name in (*p.opts, *p.secondary_opts)
    }
    options |= {"--help", "--paranoid", "--fuzz-factor", "--real-kernel", "--import", "--tstack"}
    for name, text in PAGES.items():
        assert all(map(parse, commands_in(text)))
        assert (
            name in ("benchmarks", "CHANGELOG") or set(re.findall(r"`(--[a-z-]+)", text)) <= options
        )
        for target, heading in re.findall(
            r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"(?ms)^```.*?^```", "", text)
        ):
            file = ROOT / ("" if name in ("README", "CHANGELOG") else "docs") / target
            linked = file.read_text(errors="replace") if target else text
            headings = [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-")
                for each in re.findall(r"(?m)^#+ (.*)", linked)
            ]
            assert not heading or heading in headings, (name, target, heading)


def reply(seen):
    if "submit" in seen.tools:
        return in_order(write(PROOF), call("submit"))(seen)
    if "look_up" in seen.tools:
        return answers_a_trial(seen)
    fields = {
        "problem": "Prove that a tree with an edge has two leaves.",
        "passes": True,
        "score": 7,
        "false_claim": False,
    }
    fields |= dict.fromkeys(
        ["solution", "rubric", "topic", "difficulty", "reason", "target"], "Text"
    )
    return Turn(json.dumps(fields) if seen.task.startswith("{") else "The final answer is: 60")


class Reader:
    """Someone who follows a page, in a folder that has the files which it speaks of."""

    def __init__(self, lab, server):
        self.lab = lab
        self.env = {f"{api.upper()}_BASE_URL": server.url(api) for api in ("anthropic", "openai")}
        self.env |= {"HOME": str(lab.folder), "ERDOS_CACHE": str(cache_folder())}
        for name in ("Problem.lean", "Challenge.lean", "small.lean"):
            lab.file(name, TRUE.read_text())
        for name in ("Solution.lean", "submissions/one.lean"):
            lab.file(name, PROOF)

    def follow(self, line, status=0):
        """`open` has 30 problems, so a set of one stands in for it."""
        line = (
            line.replace("run open", "run small.lean")
            .replace("MODEL", "openai/gpt-6.2-sol")
            .replace("~", ".")
        )
        line = line.replace("../", "").replace("run variants", "run variants --only 1 --only 25-1")
        if "HASH" in line:
            line = line.replace("HASH", self.lab.report(re.search(r"(\w+)\.zip", line)[1])["seal"])
        words = subprocess.check_output(
            ["bash", "-c", f"printf '%s\\n' {line}"], text=True
        ).splitlines()[1:]
        done = self.lab.erdos(*words, env=self.env, stdin="y\ny\n", status=status)
        self.said = done.stdout
        if words[0] == "run":
            assert self.lab.report(words[words.index("--name") + 1])["registration"] in done.stderr
        if "--detach" in words:
            wait_until(lambda: self.lab.report("first")["seal"])
        self._fill_in_sheets()

    def _fill_in_sheets(self):
        """The two graders disagree."""
        filled = {
            "sheet": {"first": "7", "second": "5"},
            "disputes": {"settled": "6"},
            "accept": {"accepted": "yes"},
        }
        for blank, copies in filled.items():
            for name, value in (
                copies.items() if (file := self.lab.folder / f"{blank}.csv").exists() else ()
            ):
                rows = [
                    row | {"accept" if blank == "accept" else "score": value}
                    for row in read_csv(file)
                ]
                save_csv(self.lab.folder / f"{name}.csv", rows)


@pytest.fixture
def reader(lab):
    with BatchServer(reply) as server:
        yield Reader(lab, server)
    assert server.violations == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["README", "campaigns", "checking", "problems", "workbench", "auditing", "tracks"]
)
def test_a_page_can_be_followed(lab, reader, project, page):
    config = {
        "challenge_module": "Challenge",
        "solution_module": "Solution",
        "theorem_names": ["foo"],
    }
    lab.file(
        "config.json",
        json.dumps(config | {"permitted_axioms": ["propext", "Quot.sound", "Classical.choice"]}),
    )
    lab.file(
        "lakefile.toml",
        'name = "mine"\n[[lean_lib]]\nname = "Challenge"\n[[lean_lib]]\nname = "Solution"\n',
    )
    lab.file("announcement.csv", "problem,model,outcome\n1,theirs,solved\n")
    lab.file(
        "responses.jsonl",
        json.dumps({"id": 1, "response": "2", "gold_answer": 2, "verification": "numeric_exact"}),
    )
    lab.file("problems.csv", "id,problem,solution,split\na,Prove it.,So.,main\n")
    for folder in ("library", "arxiv-sources"):
        lab.file(f"{folder}/2020-01-01 {folder}.txt", f"On Sidon sets, in {folder}.")
    if page == "problems":
        (lab.folder / "my-project").symlink_to(project)
        (lab.folder / "project").symlink_to(lab.folder)
        shutil.copytree(ROOT / "tests/conjectures", lab.folder / "formal-conjectures")
        lab.file("erdosproblems/data/problems.yaml", '- number: "9001"\n  tags: [primes]\n')
        for folder, ids in {
            "erdos": read_selection("frontiermath-erdos")[1],
            "erdos_autoformalized": ["x"],
        }.items():
            lab.file(
                f"LeanOpenProblems/apn/data/{folder}/samples.jsonl",
                "\n".join(json.dumps({"id": each}) for each in ids),
            )
            for each in ids:
                lab.file(
                    f"LeanOpenProblems/apn/data/{folder}/Isolated/{each}.lean", TRUE.read_text()
                )
    for name in ("first", "second", "third") if page == "auditing" else ():
        reader.follow(f"erdos run open --name {name} --model MODEL --no-screen")
    lines = [
        line for line in commands_in(PAGES[page]) if not any(words in line for words in NOT_RUN)
    ]
    for line in lines:
        reader.follow(line.replace(" --project $MATHLIB --expose Mathlib", ""))
    assert len(lines) >= 3


@pytest.mark.slow
def test_the_tutorial_on_checking(lab, reader, hosts):
    blocks = re.findall(r"(?s)```lean\n(-- (\S+)\n.*?)```", PAGES["tutorial-check"])
    files = {name: text for text, name in blocks}
    for name in ("Problem.lean", "Cheat.lean"):
        lab.file(name, files[name])
    config = {
        "challenge_module": "Challenge",
        "solution_module": "Solution",
        "theorem_names": ["Paper.main"],
        "permitted_axioms": ["propext", "Quot.sound", "Classical.choice"],
    }
    published = {
        "Solution.lean": files["Solution.lean"],
        "Challenge.lean": files["Solution.lean"].replace("induction n <;> grind [total]", "sorry"),
        "comparator.json": json.dumps(config),
    }
    address = hosts.commit("claim", published)
    *passing, cheat = commands_in(PAGES["tutorial-check"])
    for line, wanted in zip(passing, ["def Paper.total", "def triangle", "passed"], strict=True):
        reader.follow(line.replace("$CLAIM", address))
        assert wanted in reader.said
    reader.follow(cheat, status=1)
    assert "statement_mismatch" in reader.said


@pytest.mark.slow
def test_the_tutorial_on_auditing(lab, reader):
    with Authority(lab.folder / "authority") as authority:
        shutil.copy(authority.root, lab.folder / "cacert.pem")
        for line in commands_in(PAGES["tutorial-audit"]):
            reader.follow(line.replace("$TSA", authority.url))
    assert "Audit of theirs: passed" in reader.said
    assert "Worked out again: a score" in reader.said
    assert list((lab.folder / "proofs").rglob("Solution.lean"))


@pytest.mark.slow
def test_the_tutorial_on_launching(lab, reader, project):
    """A small Lake project stands in for Mathlib, and the one small problem for the pilot's."""
    for line in commands_in(PAGES["tutorial-launch"]):
        if not line.startswith("erdos serve"):
            line = line.replace("$MATHLIB", str(project)).replace(" --expose Mathlib", "")
            if line.startswith("erdos audit"):
                line += (
                    f" --project {project}"  # A bundle can name an address, and this is a folder.
                )
            reader.follow(
                line.replace("run calibration", "run small.lean").replace(" --only sum_of_odds", "")
            )
    assert lab.report("first")["is_score"]
    assert list((lab.folder / "solves").rglob("Solution.lean"))


@pytest.mark.slow
def test_the_python_example(lab, reader):
    code = re.search(r"(?s)```python\n(.*?)```", PAGES["python"])[1].replace(
        '"open"', '"small.lean"'
    )
    lines = subprocess.check_output(
        [sys.executable, "-c", code], **lab.options(reader.env)
    ).splitlines()
    assert lines[0].split()[0] == "proved"
    assert lines[1:] == ["1 True", "True"]


@pytest.mark.slow
def test_the_servers_example(lab):
    lab.file("Solution.lean", PROOF)
    address = str(start(lab).base_url).rstrip("/")
    posting, asking = (
        shlex.split(line.replace("http://127.0.0.1:8000", address).replace("sum_of_odds", "double"))
        for line in re.findall(r"(?m)^curl .*", PAGES["server"])
    )
    asking[1] = asking[1].replace(
        "ID", json.loads(subprocess.check_output(posting, cwd=lab.folder))["id"]
    )
    wait_until(lambda: json.loads(subprocess.check_output(asking))["state"] == "done")
    assert b'"proved"' in subprocess.check_output(asking)


def test_every_file_that_the_architecture_names_exists():
    named = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text())
    missing = [
        name
        for name in named
        if not (ROOT / "harness" / name).exists() and not (ROOT / name).exists()
    ]
    assert len(named) > 30
    assert missing == []
