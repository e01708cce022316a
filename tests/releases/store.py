"""Write a ledger, bundles and a receipt in today's formats, for test_stored.py.

Run it in tests/, once for each new format:

    python -m releases.store stored/VERSION
"""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import teams
from authority import Authority
from helpers import CHEAT, PROOF, TRUE, Lab
from outside import agent_file
from releases.record import Release, copy_ledger
from scripted import Server, Turn, bash, call, in_order, write

from harness.files import write_files

OUTSIDE_AGENT = f"""
post(asking("Hello."))
post(asking("Hello.", {{"role": "assistant", "content": "Good day."}}, "Go on."))
open("Solution.lean", "w").write({PROOF!r})
"""
LONG_FILE = bash("seq 20000 > numbers.txt")  # It is saved in several pieces.
SCRIPTS = {
    "lean": in_order(write(CHEAT), call("submit"), LONG_FILE, write(PROOF), call("submit")),
    "failed": in_order(LONG_FILE),
    "outside": lambda _: Turn("Good day."),
    "idm": lambda _: Turn("The final answer is: 60"),
}
PROBLEMS = {
    "lean": "Problem.lean",
    "failed": "Problem.lean",
    "outside": "Problem.lean --agent own/agent.toml",
    "idm": "set",
}
CLAIM = {
    "lakefile.toml": 'name = "claim"\n',
    "Proof.lean": TRUE.read_text().replace("sorry", "by unfold double; omega"),
}

HIDDEN_SET = """track = "asymob"
[[problem]]
id = "sum"
statement = "What is 1 + 1?"
split = "hidden"
solved_on = "2020-05-01"
private = { verification = "symbolic", answer = "2" }
"""
DATED_MODEL = 'model = "anthropic/claude-opus-5-5"\ntraining_cutoff = "2025-12"\n'


def give(release, line):
    done = release.erdos(line)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(release, line, script):
    with Server(script) as server:
        give(release, f"{line} {shlex.join(server.arguments('anthropic'))} --yes")


def stamp_and_amend(release, out):
    write_files(release.folder, {"wrong/wrong.lean": "theorem foo : 1 = 2 := sorry\n"})
    with Authority(release.folder / "authority") as authority, Server(SCRIPTS["lean"]) as server:
        model = shlex.join(server.arguments("anthropic"))
        give(
            release, f"run wrong --name stamped {model} --timestamp {authority.url} --no-screen -y"
        )
        give(release, "correct amend stamped wrong Problem.lean --reason 'It was false.' --yes")
    shutil.copy(authority.root, out)


def work_as_a_team(release):
    budget = f'max_usd = 20\nmax_time = "1h"\ntools = {teams.TOOLS}\nmax_helpers = 1\n'
    write_files(release.folder, {"Goal.lean": teams.problem(2), "team.toml": budget})
    steps = [teams.PLAN, teams.DELEGATE_ALL, teams.WAIT_FOR_ALL, teams.SUBMIT]
    script = teams.team(in_order(write(teams.plain_plan(2)), *steps))
    run(release, "run Goal.lean --name team --budget team.toml --no-screen", script)


def review_and_rule(release):
    def reviewer(seen):
        if seen.tools:
            return call("finish", comparison="They agree.")
        return Turn("It says something of numbers.")

    run(release, "problems review Problem.lean", reviewer)
    give(release, "problems approve Problem.lean --by Reviewer --reason 'It is right.'")


def verify(release, out):
    write_files(release.folder / "claim", CLAIM)
    give(release, "verify claim --problem Problem.lean --answer foo --no-screen --out receipts")
    receipt = json.loads((release.folder / "receipts/foo.json").read_text())
    receipt["source"]["folder"] = "claim"  # The scratch folder's name is of no use.
    (out / "receipt.json").write_text(json.dumps(receipt, indent=1) + "\n")
    write_files(out / "claim", CLAIM)


def stop_at_the_cap(release, out):
    """Leave a campaign on a hidden problem with a date, whose one reply the campaign's cap has cut short."""
    write_files(release.folder, {"hidden.toml": HIDDEN_SET, "dated.toml": DATED_MODEL})
    with Server(lambda _: Turn("And so", stop="length", output=10**6)) as server:
        model = f"--model dated.toml --base-url {server.url('anthropic')}"
        done = release.erdos(
            f"run hidden.toml --name capped {model} --max-total-usd 0.2 --results capped --yes"
        )
    assert done.returncode == 3, done.stdout + done.stderr
    copy_ledger(release.folder / "capped", out / "capped.sqlite")


def store(release, out):
    agent_file(Lab(release.folder), OUTSIDE_AGENT)
    for name, script in SCRIPTS.items():
        with Server(script) as server:
            model = shlex.join(server.arguments("anthropic"))
            give(release, f"run {PROBLEMS[name]} --name {name} {model} --no-screen --yes")
            if name == "failed":
                give(release, "continue failed/1 --name continued --max-usd 1 --yes")
    give(release, "correct reprice lean --price 3,15 --reason 'The price had risen.'")
    give(release, "correct regrade idm --reason 'The grader is newer.'")
    stamp_and_amend(release, out)
    work_as_a_team(release)
    review_and_rule(release)
    verify(release, out)
    stop_at_the_cap(release, out)
    names = [each["name"] for each in json.loads(give(release, "status --json"))]
    reports = {name: json.loads(give(release, f"report {name} --json")) for name in names}
    (out / "reports.json").write_text(json.dumps(reports, indent=1) + "\n")
    for name in ("lean", "outside", "idm", "stamped", "team"):
        give(release, f"export {name} --out {name}.zip")
        shutil.copy(release.folder / f"{name}.zip", out)
    copy_ledger(release.folder / "results", out / "ledger.sqlite")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        store(Release(sys.executable, scratch), folder)
