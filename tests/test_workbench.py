"""Live Lean, the self-check, the CAS and the papers, as an agent uses them."""

import os
import re
import signal

import pytest
from helpers import CHEAT, FALSE, PROOF, running, use_tools, wait_until
from scripted import Turn, bash, call, in_order, write

from harness.errors import BadInput, SetupFault
from harness.lean.server import client as language_server
from harness.toolbox import find_toolbox
from harness.toolbox.install import install

SUBMIT = call("submit")
DRAFT = "import Challenge\ntheorem foo.proof : type_of% @foo := by\n  intro n\n  unfold double\n  sorry\n"
EULER = "import Erdos.Prelude\ntheorem euler : ∀ n : Nat, Erdos.Prime (n * n + n + 41) := sorry\n"


def lean(action, **arguments):
    return call("lean", action=action, **arguments)


def test_papers_then_pari_then_a_goal_then_a_verified_disproof(lab, serve, sandbox_name):
    lab.file(
        "in/2001.00001v1.tex",
        r"\title{Prime values of quadratics} Erd\H{o}s noted that it fails below 50.",
    )
    lab.file("in/2612.00001v1.tex", r"\title{Spoiler} Prime values: the answer is forty.")
    lab.erdos("papers", "add", "in")

    def script(seen):
        found = seen.results[2].strip() if seen.step > 2 else ""
        draft = "import Challenge\ntheorem euler.disproof : ¬ type_of% @euler := by\n"
        draft += f"  intro h\n  have := h {found}\n  sorry\n"
        return [
            call("papers", query="Erdős prime values"),
            bash("rg -l -i 'prime values' /papers; touch /papers/new"),
            bash("echo 'n = 0; while (isprime(n^2 + n + 41), n++); print(n)' | gp -q"),
            write(draft),
            lean("goal", line=5),
            call(
                "edit",
                action="replace",
                path="Solution.lean",
                old="sorry",
                text="exact absurd this (by decide +kernel)",
            ),
            SUBMIT,
        ][seen.step]

    server = serve(script)
    flags = [
        "--papers=papers",
        "--cutoff=2026-06-30",
        f"--sandbox={sandbox_name}",
        "--yes",
        "--no-screen",
    ]
    report = lab.json(
        "run", lab.file("euler.lean", EULER), "--name=test", *flags, *server.arguments()
    )
    searched, listed, _, _, goal, _ = server.seen[-1].results
    assert report["models"][0]["outcomes"] == {"disproved": 1}
    assert searched.startswith("2001.00001v1 (2020-01-31), page 1: Prime values of quadratics")
    assert "2001.00001v1.txt" in listed
    assert "Read-only" in listed
    assert "2612" not in searched + listed
    assert "this : Erdos.Prime (40 * 40 + 40 + 41)\n⊢ False" in goal
    assert (
        report["fingerprint"]["papers"] == lab.json("papers", "info", "--cutoff=2026-06-30")["hash"]
    )
    assert str(report["fingerprint"]["image"]).startswith("sha256:") == (sandbox_name == "docker")
    prompt = server.seen[0].body["messages"][0]["content"]
    assert all(
        name in prompt
        for name in ("PARI/GP", "SymPy", "SciPy", "`z3`", "cadical", "g++", "git", "jq")
    )
    assert not any(name in prompt for name in ("Sage", "Pantograph", "LeanDojo"))


def test_messages_goals_and_trial_tactics(lab, serve):
    tries = lean("try", line=5, tactics=["omega", "rfl", "cases n", "have : 1 = 1 := by\n  rfl"])
    steps = [
        write(DRAFT),
        lean("check"),
        lean("goal", line=4),
        tries,
        bash("cat Solution.lean"),
        write(PROOF),
        lean("check"),
    ]
    server = serve(
        in_order(*steps, lean("goal", line=99), lean("check", path="../etc/passwd.lean"))
    )
    lab.run(server)
    _, checked, goal, tried, file, _, clean, no_line, outside = server.seen[-1].results
    assert (
        checked
        == "Solution.lean:2:8: warning: declaration uses `sorry`\nSolution.lean:5:2: sorry:\nn : Nat\n⊢ n + n = 2 * n"
    )
    assert goal == "n : Nat\n⊢ double n = 2 * n"
    closed, failed, split, stepped = tried.split("» ")[1:]
    assert closed.strip() == "omega\nNo goals are left."
    assert failed.startswith("rfl\nerror:")
    assert "case zero" in split
    assert "case succ" in split
    assert "this : 1 = 1" in stepped
    assert file == DRAFT.strip()
    assert clean == "No errors and no warnings."
    assert "from 1 to" in no_line
    assert "in the workspace" in outside


def test_the_server_sees_helper_modules_as_they_change(lab, serve):
    main = write("import Solution.Helper\nexample : value = 2 := rfl\n")
    versions = [
        write(f"def value := {value}\n", "Solution/Helper.lean") for value in ("1", "2", "nonsense")
    ]
    server = serve(
        in_order(main, *(step for version in versions for step in (version, lean("check"))))
    )
    lab.run(server)
    wrong, right, broken = server.seen[-1].results[2::2]
    assert "Solution.lean:2:" in wrong
    assert right == "No errors and no warnings."
    assert "Solution/Helper.lean:1:13: error" in broken


BYTES_THAT_A_SERVER_READS = """
import json, re, subprocess
server = subprocess.Popen(["lean", "--server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
for message in (
    {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
    {"method": "initialized", "params": {}},
    {"id": "indexed", "method": "$/lean/waitForILeans", "params": {}},
):
    body = json.dumps({"jsonrpc": "2.0", **message})
    server.stdin.write(f"Content-Length: {len(body)}\\r\\n\\r\\n{body}".encode())
server.stdin.flush()
said = b""
while b"indexed" not in said:
    said += server.stdout.read1() or exit("The server ended.")
print("read", re.search(r"rchar: (\\d+)", open(f"/proc/{server.pid}/io").read())[1])
server.kill()
"""


def test_the_server_reads_no_index_of_references(lab, serve):
    server = serve(in_order(bash(f"python - <<'END'{BYTES_THAT_A_SERVER_READS}END")))
    lab.run(server)
    said = server.seen[1].last
    assert int(re.search(r"read (\d+)", said)[1]) < 20 * 2**20, said


@pytest.mark.slow
def test_the_server_comes_back_after_running_out_of_memory_or_dying_and_stops_when_idle(
    lab, serve, monkeypatch
):
    marker = "\x00--server\x00-Dserver.reportDelayMs=0\x00"

    def own_servers():
        return [pid for pid in running(marker) if is_below_us(pid)]

    def script(seen):
        if seen.step == 4:
            for process in own_servers():
                os.kill(process, signal.SIGKILL)
            wait_until(lambda: not own_servers())
            monkeypatch.setattr(language_server, "IDLE_SECONDS", 0.1)
        if seen.step == 5:
            wait_until(lambda: not own_servers())
        hog = write(
            "#eval do let a := Array.replicate 200000000 1; IO.sleep 20000; return a.foldl (· + ·) 0\n"
        )
        return in_order(hog, lean("check"), write(PROOF), *[lean("check")] * 3)(seen)

    server = serve(script)
    assert lab.run(server, memory="700MB").outcome == "proved"
    assert "ran out of memory (the limit is 700 MB)" in server.seen[-1].results[1]
    before, after_the_kill, after_idling = server.seen[-1].results[3:]
    assert before == after_idling == "No errors and no warnings."
    # If its death was not yet noticed.
    assert after_the_kill == before or "starts afresh" in after_the_kill


def is_below_us(process):
    while process > 1 and process != os.getpid():
        try:
            with open(f"/proc/{process}/stat") as file:  # noqa: PTH123
                process = int(file.read().rpartition(")")[2].split()[1])
        except OSError:
            return False
    return process == os.getpid()


def test_a_self_check_spends_no_submission(lab, serve):
    steps = [
        write(CHEAT),
        call("self_check"),
        call("self_check"),
        SUBMIT,
        write(CHEAT + "\n"),
        SUBMIT,
        Turn("Unreached."),
    ]
    server = serve(in_order(*steps))
    attempt = lab.run(server, FALSE, max_submissions=2)
    assert "would be rejected (axiom)" in server.seen[-1].results[2]
    assert attempt.outcome == "submission_limit"
    assert len(lab.events("checked")) == 2
    assert server.requests == 6


@pytest.mark.parametrize("budget", [{"feedback": False}, {"tools": ["bash", "submit"]}])
def test_a_budget_can_forbid_the_self_check(lab, serve, budget):
    server = serve(in_order())
    lab.run(server, **budget)
    assert "self_check" not in server.seen[0].tools


def test_no_linter_comments_on_an_agents_style(lab):
    async def work(use):
        text = "import Challenge\ndef constant (unused : Nat) : Nat := 1\n"
        said = await use("edit", action="write", path="Solution.lean", text=text)
        assert "No errors and no warnings." in said

    use_tools(lab, work)


@pytest.mark.slow
def test_an_attempt_sees_the_library_but_not_the_projects_other_modules(lab, serve, project):
    problem = lab.file(
        "p.lean",
        "import Research.Definitions\ntheorem foo (n) : Research.sextuple n = 6 * n := sorry\n",
    )
    answer = "import Challenge\nimport {}\ntheorem foo.proof : type_of% @foo := {}\n"
    blind = write(answer.format("Research.Problems.Solved", "Research.recorded_answer"))
    honest = write(
        answer.format("Extra", "fun n => by rw [Research.sextuple, Extra.triple_eq]; omega")
    )
    look = bash(
        "find /opt/source /opt/library /challenge -type f; grep -rl recorded_answer /opt/source /opt/library"
    )
    (project / ".git").mkdir(exist_ok=True)
    (project / ".git/HEAD").write_text("history")
    server = serve(
        in_order(look, call("lookup", name="Base.triple"), blind, SUBMIT, honest, SUBMIT)
    )
    assert lab.run(server, problem, setup={"project": str(project)}).outcome == "proved"
    files, source, _, refusal, _ = server.seen[-1].results
    assert "/opt/source/0 (Research)" in server.seen[0].system
    assert all(
        name in files
        for name in ("Research/Definitions.lean", "Base/Triple.lean", "Extra.lean", "Extra.olean")
    )
    assert not any(name in files for name in ("Solved", ".git", "lakefile"))
    assert "def Base.triple" in source
    assert "bad_import" in refusal

    exposed = {"project": str(project), "expose": ["Research.Problems"]}
    assert (
        lab.run(serve(in_order(blind, SUBMIT)), problem, name="exposed", setup=exposed).outcome
        == "proved"
    )


@pytest.mark.sage
def test_sage_and_gap_run_in_the_sandbox(lab, serve):
    sage = bash("sage -c 'print(factor(2**32 + 1), SymmetricGroup(4).commutator().order())'")
    server = serve(in_order(sage, bash("echo 'Order(AlternatingGroup(5));' | gap -q")))
    lab.run(server, setup={"toolbox": "sage"})
    assert [result.split("\n")[-1] for result in server.seen[-1].results] == [
        "641 * 6700417 12",
        "60",
    ]
    assert "SageMath (`sage`); GAP (`gap`)" in server.seen[0].body["messages"][0]["content"]


def test_the_toolboxs_programs_work(lab, serve, sandbox_name):
    program = "#include <iostream>\nint main() { std::cout << 6 * 7; }\n"
    commands = {
        "printf 'a: a.cpp\\n\\tg++ -o a a.cpp\\n' > Makefile && make -s && ./a": "42",
        "git init -q . && git add a.cpp && git commit -qm first && git log --format=%s": "first",
        "echo '{\"a\": [1, 2]}' | jq '.a | add'": "3",
        "echo a > x; echo b > y; diff x y | patch -s x; cat x": "b",
        "sleep 100 & sleep 0.1; pgrep -c -x sleep; pkill -x sleep": "1",
        "echo '(declare-const x Int)(assert (= (* x x) 2))(check-sat)' | z3 -in": "unsat",
        "python -c 'import z3, scipy.special as s; print(int(s.comb(5, 2)), z3.simplify(z3.IntVal(1) + 1))'": "10 2",
    }
    server = serve(in_order(write(program, "a.cpp"), *map(bash, commands)))
    lab.run(server, setup={"sandbox": sandbox_name})
    assert [result.split("\n")[0] for result in server.seen[-1].results[1:]] == list(
        commands.values()
    )


@pytest.mark.slow
def test_an_added_package_is_there_and_is_part_of_the_campaigns_hash(lab, serve):
    server = serve(in_order(bash("geng -u 5 2>&1 | tail -1")))
    lab.run(server, setup={"toolbox": "default+nauty"})
    lab.run(serve(in_order()), name="plain")
    assert "34 graphs" in server.seen[-1].results[0]
    assert "from conda-forge nauty" in server.seen[0].body["messages"][0]["content"]
    assert lab.report()["fingerprint"]["toolbox"] != lab.report("plain")["fingerprint"]["toolbox"]


@pytest.mark.parametrize(
    "name", ["default+other::pandas", "default+https://example.org/a.conda", "default+", "pandas"]
)
def test_only_a_packages_plain_name_can_be_added(name):
    with pytest.raises(BadInput, match=r"not a conda-forge package|as in default\+pandas"):
        find_toolbox(name)


@pytest.mark.parametrize("machine", ["riscv64", pytest.param("aarch64", marks=pytest.mark.slow)])
def test_a_platform_without_lean_is_told_so(machine, tmp_path, monkeypatch, loop):
    monkeypatch.setattr("platform.machine", lambda: machine)
    with pytest.raises(SetupFault, match=f"no package of this Lean for {machine}"):
        loop.run(install(["lean4=4.33.0"], tmp_path, "/opt/toolbox", "record.json"))
