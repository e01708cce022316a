"""Forked children: that they do the work, that they are confined, and that they change no answer."""

import asyncio
import ctypes
import errno
import os
import re
import shutil
import signal
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest import mock

import psutil
import pytest
from helpers import ROOT
from lake_projects import package

from harness.files import write_files
from harness.lean.checker import (
    Checker,
    CheckerSettings,
    CheckLimits,
    Statement,
    challenge_sources,
    parents,
)
from harness.lean.checker.texts import Texts, check_texts
from harness.lean.tools import messages
from harness.sandbox import Box, Mount, run
from harness.tracks.lean.scratch import run_lean

CLAIM = "def double (n : Nat) := n + n\ntheorem foo (n : Nat) : double n = 2 * n := "
STATEMENT = f"{CLAIM}sorry\n"
PROOF = f"{CLAIM}by unfold double; omega\n"
FINISHED = "finished"
LANDLOCK_CREATE_RULESET = 444
needs_landlock = pytest.mark.skipif(
    ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1) < 1 and not os.environ.get("CI"),
    reason="The kernel has no Landlock.",
)


@dataclass
class Rig:
    """A checker whose headers are warm, with the way in which each child of its last check ended."""

    loop: asyncio.Runner
    checker: Checker
    endings: list = field(default_factory=list)

    def check(self, proof, statement=STATEMENT):
        self.endings.clear()
        return self.loop.run(check_texts(self.checker, Texts(statement, proof), certify=True))


@pytest.fixture
def rig(pipeline, monkeypatch):
    """Open one with these settings. Its parents end with the test."""
    monkeypatch.setattr("harness.lean.checker.statement_compiler.NEVER", 1)
    fork = parents._Parent._fork
    endings = []

    async def noted(parent):
        status = await fork(parent)
        if status and os.WIFSIGNALED(int(status)):
            endings.append(signal.Signals(os.WTERMSIG(int(status))))
        else:
            endings.append(FINISHED if status == parents._FINISHED else status)
        return status

    monkeypatch.setattr(parents._Parent, "_fork", noted)
    with asyncio.Runner() as loop:

        def open_rig(**settings):
            checker = loop.run(Checker.open(CheckerSettings(certify_with=["none"], **settings)))
            return Rig(loop, checker, endings)

        yield open_rig


def parent_processes():
    return [
        each
        for each in psutil.Process().children(recursive=True)
        if each.name() in ("elaborator", "checker")
    ]


def test_a_new_statement_takes_four_children_and_a_further_sample_two(rig, sandbox_name):
    warm = rig(sandbox=sandbox_name)
    receipt = warm.check(PROOF)
    assert receipt.verdict == "proved"
    assert receipt.certified
    assert warm.endings == [FINISHED] * 4
    assert warm.check(f"{CLAIM}by simp [double]; omega\n").verdict == "proved"
    assert warm.endings == [FINISHED] * 2


def test_errors_and_mismatches_read_as_they_do_cold(rig, monkeypatch):
    notation = 'def double (n : Nat) := n + n\nprefix:max "‼" => double\n'
    statement = f"{notation}theorem foo (n : Nat) : ‼n = 2 * n := sorry\n"
    proofs = [
        f"-- A comment.\n{CLAIM}by\n  exact nonsense\n",
        f"{notation}theorem foo (n : Nat) : ‼n = n + n := rfl\n",
        statement,
    ]
    warm = rig()
    forked = []
    for proof in proofs:
        forked.append(warm.check(proof, statement))
        assert set(warm.endings) == {FINISHED}
    assert [each.reason for each in forked] == ["compile_error", "statement_mismatch", "sorry"]
    assert "‼n = 2 * n" in forked[1].message
    monkeypatch.setenv("ERDOS_WARM_LIMIT", "0")
    cold = rig()
    for proof, receipt in zip(proofs, forked, strict=True):
        expected = cold.check(proof, statement)
        assert cold.endings == []
        assert receipt.message == expected.message
        assert receipt.diagnostics == expected.diagnostics


@pytest.mark.parametrize(
    "action",
    [
        'discard (IO.FS.readFile "/proc/self/status")',
        'IO.FS.writeFile "/tmp/note" "for a later check"',
        'discard (IO.Process.output {cmd := "true"})',
        'discard (System.FilePath.pathExists "/tmp")',
    ],
)
def test_a_child_that_reaches_out_is_killed_and_a_fresh_sandbox_decides(rig, action):
    warm = rig()
    assert warm.check(f"#eval show IO Unit from {action}\n{PROOF}").verdict == "proved"
    assert warm.endings[2:] == [signal.SIGSYS, FINISHED]


def run_with_fork_c(pipeline, loop, program, script):
    """Compile one of the tests' C programs to `./program`, and run a script."""
    mounts = [Mount(ROOT / "lean_project", "/project"), Mount(ROOT / "tests", "/tests")]
    compiling = f"""
        cc -I/project -I/opt/toolbox/include /tests/{program} -o program \
            -L/opt/toolbox/lib/lean -lleanshared -Wl,-rpath,/opt/toolbox/lib/lean"""
    done = loop.run(run(pipeline.sandbox, Box(mounts), ["bash", "-ec", f"{compiling}\n{script}"]))
    assert done.ok, done.stderr[:2000]
    return done


def test_a_child_can_make_only_the_system_calls_of_a_computation(pipeline, loop):
    script = "echo '#include <sys/syscall.h>' | cc -E -dM - >&2; ./program"
    done = run_with_fork_c(pipeline, loop, "every_system_call.c", script)
    names = {number: name for name, number in re.findall(r"__NR_(\w+) (\d+)", done.stderr)}
    # Linux exempts these two from every filter. They work only from its own code for tracing.
    exempt = {"335", "336"}
    survived = {names.get(number, number) for number in set(done.stdout.split()) - exempt}
    memory = "brk madvise mmap mprotect mremap munmap"
    threads = "clone3 exit exit_group futex restart_syscall rseq sched_yield set_robust_list"
    handlers = "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack"
    open_files = "close fstat lseek read write"
    clocks = "clock_gettime clock_nanosleep nanosleep"
    questions = "getpid getrandom getrusage gettid sched_getaffinity"
    assert survived == set(
        f"{memory} {threads} {handlers} {open_files} {clocks} {questions}".split()
    )


@needs_landlock
def test_a_child_that_maps_the_library_itself_can_open_nothing_else(pipeline, loop):
    script = """
        mkdir /tmp/lib
        echo s > /tmp/secret; echo a > /tmp/lib/A.olean; echo abc > /tmp/lib/Longer.olean
        LEAN_PATH=/absent:/tmp/lib ./program"""
    done = run_with_fork_c(pipeline, loop, "lazy_child.c", script)
    assert dict(line.split(": ") for line in done.stdout.splitlines()) == {
        "opening before anything is lazy": "SIGSYS",
        "holding two files that overlap": "0",
        "holding an address that is taken": "0",
        "the others are free after that": "1",
        "holding around another mapping": "1",
        "a further file gets its address": "1",
        "a further file gets its address after a module that was read": "1",
        "reading the module before it leaves it there": "1",
        "reading very many": "1",
        "another takes that": "0",
        "another takes a lazy file's": "0",
        "reading modules": str(2 * ord("a")),
        "reading the other mapping": str(ord("s")),
        "reading one of another size": "SIGSEGV",
        "holding under a limit on the address space": "0",
        "reading modules where Landlock refuses them": str(2 * ord("a")),
        "opening one there": "SIGSYS",
        "writing to a module": "SIGSEGV",
        "opening another file": str(errno.EACCES),
        "opening it through the library": str(errno.EACCES),
        "opening a folder": str(errno.EACCES),
        "opening a process's memory": str(errno.EACCES),
        "opening a descriptor": str(errno.ELOOP),
        "opening as Lean does": "SIGSYS",
        "opening to write": "SIGSYS",
    }


@needs_landlock
def test_a_parent_maps_few_of_the_librarys_files(rig):
    of_other_tests = set(parent_processes())
    warm = rig()
    assert warm.check(f"import Std\n{PROOF}", f"import Std\n{STATEMENT}").verdict == "proved"
    assert warm.endings == [FINISHED] * 4
    own = set(parent_processes()) - of_other_tests
    counts = [len(each.memory_maps(grouped=False)) for each in own]
    assert len(counts) >= 2 and max(counts) < 300  # `Std` alone is thousands.


def test_the_screen_is_forked_and_keeps_what_was_said_before_its_time_limit(rig):
    warm = rig()

    async def said(text, seconds):
        statement = Statement(challenge_sources(STATEMENT))
        challenge = await warm.checker.compile(statement)
        output = await run_lean(warm.checker.view_of(statement), challenge, text, seconds)
        return messages(output)

    text = "import Challenge\n#eval double 21\n"
    assert warm.loop.run(said(text, 60)) == ["42"]
    assert warm.endings == [FINISHED]
    assert warm.loop.run(said(f"{text}#eval IO.sleep 600000\n", 5)) == ["42"]


def test_a_child_changes_nothing_that_a_later_one_sees(rig):
    def script(action):
        return f"#eval show IO Unit from do {action}\n{PROOF}"

    draw = script('throw (IO.userError s!"{← IO.rand 0 (2 ^ 60)}")')
    warm = rig()
    before = warm.check(draw).message
    assert warm.check(script("IO.setRandSeed 7")).verdict == "proved"
    assert warm.endings == [FINISHED] * 2
    assert warm.check(draw).message == before
    assert warm.endings == [FINISHED]


def test_a_child_holds_no_descriptor_of_its_parents(rig):
    def descriptors_of_a_child():
        for each in parent_processes():
            with suppress(FileNotFoundError):
                held = {str(link.readlink()) for link in Path(f"/proc/{each.pid}/fd").iterdir()}
                if any(name.endswith(".exported") for name in held):
                    return {re.sub(r"\d+\.", "", name) for name in held}
        return None

    async def descriptors_of_a_waiting_child():
        texts = Texts(STATEMENT, f"#eval IO.sleep 600000\n{PROOF}")
        checking = asyncio.create_task(check_texts(warm.checker, texts, certify=False))
        try:
            async with asyncio.timeout(60):
                # While it works, it holds a file of the library for a moment.
                before = None
                while True:
                    await asyncio.sleep(0.2)
                    held = descriptors_of_a_child()
                    if held and held == before:
                        return held
                    before = held
        finally:
            checking.cancel()
            await asyncio.wait([checking])

    warm = rig()
    warm.check(PROOF)
    own = {"/in/request", "/in/statement", "/in/submission", "/out/answer", "/out/exported"}
    assert warm.loop.run(descriptors_of_a_waiting_child()) <= {"/dev/null", *own}


def test_a_limit_ends_one_check_and_not_the_next(rig, sandbox_name):
    warm = rig(limits=CheckLimits(memory=2**30), sandbox=sandbox_name)
    hog = "#eval (Array.replicate 400000000 0).size"
    assert warm.check(f"{hog}\n{PROOF}").reason == "memory_limit"
    receipt = warm.check(PROOF)
    assert receipt.verdict == "proved"
    assert receipt.peak_memory < 2**29
    assert warm.endings == [FINISHED] * 2

    hurried = replace(warm.checker._pipeline, limits=CheckLimits(memory=2**30, seconds=1))
    with mock.patch.object(warm.checker, "_pipeline", hurried):
        assert warm.check(f"#eval IO.sleep 600000\n{PROOF}").reason == "time_limit"
    assert warm.check(PROOF).verdict == "proved"
    assert warm.endings == [FINISHED] * 2


def test_a_parent_that_is_killed_changes_no_verdict(rig):
    warm = rig()
    warm.check(PROOF)
    for each in parent_processes():
        each.kill()
    assert warm.check(PROOF).verdict == "proved"
    assert warm.check(PROOF).verdict == "proved"
    assert warm.endings == [FINISHED] * 2


def test_a_library_that_was_made_again_gets_new_parents(rig, cache):
    warm = rig()
    warm.check(PROOF)
    first = set(parent_processes())
    shutil.rmtree(cache / "warm")
    assert warm.check(f"{PROOF}\n", f"{STATEMENT}\n").verdict == "proved"
    assert warm.endings == [FINISHED] * 4
    assert len(set(parent_processes()) - first) == 2


def test_no_parent_outlives_its_event_loop(pipeline, sandbox_name, monkeypatch):
    async def main():
        settings = CheckerSettings(certify_with=["none"], sandbox=sandbox_name)
        checker = await Checker.open(settings)
        await check_texts(checker, Texts(STATEMENT, PROOF), certify=False)
        return list(checker.view_of(Statement(challenge_sources(STATEMENT))).parents._idle)

    monkeypatch.setattr("harness.lean.checker.statement_compiler.NEVER", 1)
    before = set(parent_processes())
    started = asyncio.run(main())
    assert [parent.is_alive for parent in started] == [False, False]
    assert set(parent_processes()) <= before


@pytest.mark.parametrize(
    "context",
    [
        "unsafe def raw : Nat := unsafeCast ()\n",
        "def gcd' (a b : Nat) : Nat := if h : b = 0 then a else gcd' b (a % b)\n"
        "termination_by b\ndecreasing_by exact Nat.mod_lt _ (by omega)\n",
        "inductive Tree | node (children : List Tree)\n",
    ],
)
def test_a_statement_may_declare_what_an_export_cannot_hold_or_must_rebuild(rig, context):
    assert rig().check(context + PROOF, context + STATEMENT).verdict == "proved"


def test_a_forked_statement_over_a_project_has_its_notation_and_options(rig, project):
    claim = "import Research.Definitions\ntheorem foo (n : Nat) : Research.sextuple n = 6 * n := "
    warm = rig(project=project)
    proof = f"{claim}by unfold Research.sextuple Base.triple; omega\n"
    assert warm.check(proof, f"{claim}sorry\n").verdict == "proved"
    assert warm.endings == [FINISHED] * 4


def test_a_statement_that_imports_a_library_module_of_its_own_name_is_refused(rig, tmp_path):
    """Were it forked, its definitions would count as shared, and the proof's own would stand in for them."""
    write_files(tmp_path, package("named", "Challenge", {"Challenge": "def unused := 1\n"}))
    warm = rig(project=tmp_path, expose=["Challenge"])
    statement = "import Challenge\ndef P := False\ntheorem foo : P := sorry\n"
    receipt = warm.check("def P := True\ntheorem foo : P := trivial\n", statement)
    assert receipt.verdict == "undecided"
    assert "import each other" in receipt.message


def test_a_child_refuses_a_header_that_is_not_its_parents(rig, monkeypatch):
    for module in ("forking", "statement_compiler"):
        monkeypatch.setattr(f"harness.lean.checker.{module}.plain_header", lambda _: "")
    warm = rig()
    warm.check(PROOF, f"import Std\n{STATEMENT}")
    assert os.waitstatus_to_exitcode(int(warm.endings[0])) == 1


def test_a_cache_without_hard_links_only_means_that_nothing_is_forked(rig, monkeypatch):
    warm = rig()
    monkeypatch.setattr(parents.os, "link", mock.Mock(side_effect=PermissionError))
    assert warm.check(PROOF).verdict == "proved"
    assert warm.endings == []
