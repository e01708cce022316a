"""Starting files, hints, and continuing with another model, prompt or papers."""

import zipfile

import pytest
import small_track
from helpers import PROOF, passes_its_audit
from outside import run_agent, told
from scripted import Turn, bash, call, fail, in_order, one_by_one, write
from serving import start

from harness.services.campaigns.helping import tell
from harness.tracks.lean.track import TRACK


@pytest.fixture(autouse=True)
def the_small_track_works_on_files(monkeypatch):
    monkeypatch.setattr(small_track.TRACK, "agents", TRACK.agents)


def run(lab, server, *more, **options):
    return lab.erdos(
        "run", lab.problems, "--name=test", "--yes", *server.arguments(), *more, **options
    )


def paused(lab, serve, **budget):
    server = serve(one_by_one(bash("true"), fail(422)))
    assert lab.run(server, **budget).outcome is None
    return server


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_attempt_starts_from_the_users_files_however_they_were_saved(small, serve, encoding):
    small.file("draft/Solution.lean", PROOF.replace("\n", "\r\n").encode(encoding))
    small.file("draft/data/table.bin", b"\xff\r\n\0")
    small.file("draft/.git/config", "private")
    server = serve(in_order(bash("od -An -tx1 data/table.bin; ls -A"), call("submit")))
    run(small, server, "--start-from=draft")
    assert small.ledger.attempt("test/1").outcome == "correct"
    assert "same name: Solution.lean, data/table.bin." in server.seen[0].task
    assert server.seen[1].last.split() == ["ff", "0d", "0a", "00", "Solution.lean", "data"]
    assert small.report()["not_a_score"] == [
        "A person helped: its attempts started from the user's own files."
    ]
    assert passes_its_audit(small)


def test_a_folder_that_cannot_be_started_from_is_refused_before_any_call(small, serve):
    server = serve(in_order())

    def refusal():
        return run(small, server, "--start-from=draft", status=2).stderr

    assert "draft is not one" in refusal()
    (small.folder / "draft").mkdir()
    assert "no files" in refusal()
    small.file("draft/A.lean", b"\xe9")
    assert "A.lean is not UTF-8" in refusal()
    (small.folder / "draft/A.lean").unlink()
    (small.folder / "draft/link").symlink_to(small.problems)
    assert "is a link" in refusal()
    assert server.requests == 0


def test_a_hint_and_its_file_reach_a_live_attempt_once_and_outlast_a_restart(small, serve):
    paper = small.file("my paper.tex", "Erdős showed\r\nit.".encode("utf-16"))

    def script(seen):
        if seen.step == 0:
            tell(small.ledger, small.ledger.attempt("test/1"), "Try ∃ first.", paper)
            return bash("true")
        return fail(422)

    server = serve(script)
    small.run(server)
    assert "Try ∃ first." in server.seen[1].last
    assert "hints/my_paper.tex" in server.seen[1].last
    server.script = in_order(bash("true"), bash("cat hints/my_paper.tex"))
    small.resume()
    assert server.seen[-1].results[-1] == "Erdős showed\nit."
    assert server.seen[-1].text.count("Try ∃ first.") == 1
    assert small.report()["human_help"] == ["A person helped: 1 attempt got 1 hint."]
    assert "a person's hint" in small.erdos("show", "test/1").stdout
    small.erdos("export", "test", "--out=test.zip")
    assert small.json("audit", "test.zip")["report"]["is_score"] is False


def test_a_hint_outlives_a_compaction(small, serve):
    server = paused(small, serve, compact_at=3000)
    small.erdos("tell", "test/1", "Use parity.")

    def script(seen):
        if "Call no tool" in seen.last:
            return Turn("My notes.")
        return Turn("Enough.") if "My notes." in seen.task else bash(f"seq {seen.step} 1500")

    server.script = script
    small.resume()
    assert "My notes.\n\nThe person who set your task says:\nUse parity." in server.seen[-1].task


def test_a_hint_outlasts_the_step_that_is_taken_back(small, serve):
    def script(seen):
        if server.requests == 1:
            tell(small.ledger, small.ledger.attempt("test/1"), "Use parity.", None)
        return turns(seen)

    turns = one_by_one(bash("echo false-alarm"), Turn(stop="refusal"), write(PROOF), call("submit"))
    server = serve(script)
    assert small.run(server).outcome == "correct"
    assert "false-alarm" not in server.seen[-1].text
    assert server.seen[-1].text.count("Use parity.") == 1


def test_a_hint_that_cannot_be_passed_is_refused_and_leaves_the_score(small, serve):
    server = paused(small, serve)
    small.file("broken.pdf", "%PDF-1.4 nothing")
    assert "empty" in small.erdos("tell", "test/1", " ", status=2).stderr
    assert "16,000" in small.erdos("tell", "test/1", "x" * 16_001, status=2).stderr
    assert "no file" in small.erdos("tell", "test/1", "Read.", "--file=none", status=2).stderr
    assert (
        "PDF cannot be read"
        in small.erdos("tell", "test/1", "Read.", "--file=broken.pdf", status=2).stderr
    )
    server.script = in_order()
    small.resume()
    assert "has ended" in small.erdos("tell", "test/1", "Late.", status=2).stderr
    assert small.report()["is_score"] is True


def test_a_bundle_holds_no_help_that_was_given_on_a_hidden_problem(small, serve):
    small.file("small.toml", small_track.MANIFEST + 'split = "hidden"\n')
    small.file("draft/notes.txt", "SECRET")
    server = serve(one_by_one(bash("true"), fail(422)))
    run(small, server, "--start-from=draft", status=3)
    small.erdos("tell", "test/1", "SECRET", "--file", small.file("SECRET.txt", "SECRET"))
    small.resume()
    small.erdos("export", "test", "--out=test.zip")
    with zipfile.ZipFile(small.folder / "test.zip") as bundle:
        content = b"".join(map(bundle.read, bundle.namelist()))
    assert b"SECRET" not in content
    assert b"notes.txt" not in content
    assert len(small.json("audit", "test.zip")["report"]["human_help"]) == 2


def test_an_outside_program_gets_a_hint_with_a_tools_result(small, serve):
    def script(_):
        tell(small.ledger, small.ledger.attempt("test/1"), "Use parity.")
        return Turn("Hm.")

    code = """
    post(asking())
    for _ in range(2):
        tell("Use parity." in subprocess.run(["resources"], capture_output=True, text=True).stdout)
    """
    run_agent(small, serve(script), code)
    assert told(small) == [True, False]


def test_the_page_passes_a_hint_only_where_control_is_allowed(lab, serve):
    server = paused(lab, serve, tools=["bash"])
    form = {"data": {"hint": "<b>Read it.</b>"}, "files": {"file": ("../idea.md", b"Parity.")}}
    assert start(lab).post("/attempts/test/1/tell", **form).status_code == 403
    client = start(lab, "--allow-control")
    assert client.post("/attempts/test/1/tell", **form).status_code == 303
    assert "wait for its next step: 1." in client.get("/attempts/test/1").text
    server.script = in_order(bash("true"), bash("cat hints/*idea.md"))
    lab.resume()
    assert server.seen[-1].results[-1] == "Parity."
    assert "&lt;b&gt;Read it." in client.get("/attempts/test/1").text


def test_another_model_and_prompt_go_on_from_the_files_in_a_new_conversation(small, serve):
    server = serve(in_order(bash("echo kept > file")))
    small.run(server)
    other = serve(in_order(bash("cat file")))
    prompt = small.file("prompt.txt", "Think of parity.")
    more = ["--max-usd=1", "--yes"]
    small.erdos(
        "continue",
        "test/1",
        "--name=second",
        "--prompt",
        prompt,
        *other.arguments("anthropic"),
        *more,
    )
    assert other.seen[0].step == 0
    assert "Think of parity." in other.seen[0].system
    assert "An earlier attempt" in other.seen[0].task
    assert other.seen[1].last == "kept"
    report = small.json("audit", "second")["report"]
    assert report["models"][0]["model"] == "anthropic/claude-sonnet-5-5"
    assert report["human_help"] == [
        "A person helped: its attempts went on with a change of model and prompt."
    ]
    small.erdos("continue", "second/1", "--name=third", *more)
    assert "ran out" not in other.seen[-1].text
    assert small.report("third")["human_help"] == [
        "A person helped: it continues 1 attempt that had help."
    ]


def test_a_continuation_with_papers_is_told_of_them_and_of_how_the_last_attempt_ended(lab, serve):
    server = serve(lambda _: Turn("Parity fails."))
    lab.run(server)
    assert "`papers`" not in server.seen[0].system
    lab.erdos("papers", "add", lab.file("note.txt", "On parity."), "--papers=corpus")
    lab.erdos("continue", "test/1", "--name=second", "--max-usd=1", "--yes", "--papers=corpus")
    assert "papers" in server.seen[-1].tools
    assert "The tool `papers`" in server.seen[-1].system
    assert "Parity fails." in server.seen[-1].task
