"""Watching a campaign from the terminal: activity, pace, files, search, notifications and the leaderboard."""

import json
import stat
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import records
from helpers import PROOF, TRUE, wait_until
from scripted import Turn, bash, call, fail, in_order, one_by_one, write

from harness.audit.campaign import audit
from harness.audit.evidence import LedgerEvidence
from harness.ledger.progress import Progress
from harness.providers.faults import classify
from harness.report.figures.reading import row_of
from harness.report.live import pace
from harness.report.live.status import status_of

RUN = ["run", TRUE, "--name=test", "--yes", "--no-screen"]


class Hook:
    """A webhook on loopback, which keeps what it is sent."""

    def __init__(self):
        messages = self.messages = []
        paths = self.paths = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                paths.append(self.path)
                messages.append(
                    json.loads(self.rfile.read(int(self.headers["content-length"])))["message"]
                )
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture
def hook(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    started = Hook()
    yield started
    started.close()


def test_status_says_what_an_attempt_is_doing_and_its_files_can_be_had_meanwhile(lab, serve):
    hold = threading.Event()
    lemmas = write(
        "theorem one : True := trivial\ntheorem two : False := sorry\n", "Solution/A.lean"
    )
    steps = [
        lemmas,
        call("notes", add="Try induction."),
        bash("lake build; ln -s /etc/passwd link"),
        Turn(calls=bash("sleep 8").calls, hold=hold),
    ]
    server = serve(one_by_one(*steps, fail(503, message="Try later.", retry_after=600)))
    lab.start(*RUN, "--budget=frontier", *server.arguments())
    wait_until(lambda: server.requests == 4)

    def status():
        return lab.json("status", "test")["attempts"][0]

    wait_until(lambda: status()["activity"] == "waiting for the model")
    assert "left out: link" in lab.erdos("show", "test/1", "--workspace=files").stderr
    assert (lab.folder / "files/NOTES.md").read_text() == "Try induction.\n"
    assert "exists already" in lab.erdos("show", "test/1", "--workspace=files", status=2).stderr
    hold.set()
    wait_until(lambda: status()["activity"] == "running bash: sleep 8")
    wait_until(lambda: "HTTP 503: Try later. (api_error)" in status()["activity"])
    assert status()["activity"].startswith("backing off for 1")
    wait_until(lambda: status()["latest_lemmas"] == ["one"])
    assert "an hour, at which the cap is met in" in lab.erdos("status", "test").stdout
    lab.erdos("stop", "test/1")
    paused = status()
    assert paused["activity"] == "paused. It was stopped with `erdos stop`."
    assert paused["lemmas_proved"] == 1
    assert paused["usd_per_hour"] is None
    assert 0 <= paused["activity_seconds"] < 60
    assert {hit["title"] for hit in lab.json("search", "test", "TRY induction")} == {"call notes"}


def test_a_dead_runners_attempt_has_been_paused_since_its_clocks_were_last_written(
    lab, serve, monkeypatch
):
    hold = threading.Event()
    server = serve(in_order(Turn("Hm.", hold=hold)))
    runner = lab.start(*RUN, *server.arguments())
    wait_until(lambda: server.requests == 1)
    runner.kill()
    runner.wait()
    hold.set()
    record = lab.ledger.attempt("test/1")
    record.wall_seconds = 3600  # The runner waited an hour for the model before it died.
    monkeypatch.setattr("harness.report.live.status.now_ms", lambda: record.began + 3_690_000)
    status = status_of(lab.ledger, record)
    assert status["activity"] == "paused. Its runner died or fell silent."
    assert status["activity_seconds"] == 90
    assert status["wall_seconds"] == 3690


def test_the_rate_follows_recent_spending_and_the_samples_stay_few(small):
    hour = 3_600_000
    progress = Progress()
    for minute in range(72 * 60):  # A dollar an hour, and ten in the last day.
        spent = Decimal(min(minute, 2880) + 10 * max(0, minute - 2880)) / 60
        progress.note_spend(1, 1 + 60_000 * minute, spent)
    records.campaign(small.ledger, "paced", records.problem_set("a"), lambda _: ("cost_limit", 288))
    record = small.ledger.attempt("paced/1")
    record.began = 1
    record.wall_seconds = 72 * 3600
    record.summary_json = json.dumps(progress.to_json())
    assert len(progress.spent) <= 48
    assert round(pace.usd_per_hour(record, progress, 72 * hour), 1) == 10
    assert pace.cap_met_at(12, 10, 0) == 1.2 * hour
    curve = pace.spend_over_time([record] * 2, [row_of(record)] * 2, 99 * hour)
    assert curve[0][1] == 0
    assert curve[-1] == (1 + 72 * hour, 576)
    assert curve[32][1] == pytest.approx(96, abs=10)
    assert curve[31][1] <= 96 < curve[36][1]
    record.summary_json = "{}"  # In its first minute, an attempt has no sample.
    curve = pace.spend_over_time([record], [row_of(record)], 99 * hour)
    assert curve[len(curve) // 2][1] == 144


def test_a_solve_a_flag_a_pause_and_the_end_are_told_and_the_address_is_never_recorded(
    lab, serve, hook
):
    address = f"{hook.address}/secret-path?Token=a%2Bb&format=x"
    server = serve(in_order(call("flag_statement", reason="@everyone"), fail(400)))
    said = lab.erdos(*RUN, *server.arguments(), "--notify", address, status=3).stderr
    assert b"secret-path" not in b"".join(
        file.read_bytes() for file in (lab.folder / "results").iterdir()
    )
    server.script = in_order(None, write(PROOF), call("submit"))
    said += lab.erdos("resume", "test").stderr
    hook.close()
    told = hook.messages
    kinds = [line.partition(":")[0] for message in told for line in message.split("\n")]
    assert kinds.count("Flagged") == 1
    assert kinds.count("Paused") == 2
    assert kinds[-2:] == ["Solved", "Finished"]
    assert "@everyone" not in str(told)
    assert set(hook.paths) == {"/secret-path?Token=a%2Bb&format=x"}

    dead = lab.erdos("run", TRUE, "--name=dead", "--model=baseline", "--notify", address).stderr
    assert "could not be sent" in dead
    refused = lab.erdos(
        "run", TRUE, "--name=bad", "--model=baseline", "--notify=secret-path", status=2
    ).stderr
    lab.erdos("export", "test", "--out=test.zip")
    blobs = [
        lab.ledger.blob(key)
        for chain in ("test", "test/1")
        for event in lab.ledger.events(chain)
        for key in event.blobs.values()
    ]
    assert "secret-path" not in said + dead + refused + str(blobs) + str(lab.ledger.events("test"))


def test_the_leaderboard_ranks_like_with_like_and_is_a_static_site(small):
    problems = records.problem_set("abcd", split={"d": "hidden"})

    def solving(**solved):
        return lambda attempt: (
            ("proved", 10) if attempt.problem in solved[attempt.model] else ("cost_limit", 300)
        )

    records.campaign(
        small.ledger, "one", problems, solving(weak="a", strong="abd"), models=["weak", "strong"]
    )
    records.campaign(small.ledger, "two", problems, solving(tied="abc"), models=["tied"])
    records.campaign(
        small.ledger, "part", problems, solving(picky="a"), models=["picky"], only=["a"]
    )
    records.campaign(
        small.ledger, "richer", problems, solving(rich="abcd"), models=["rich"], max_usd=900
    )
    board, other = small.json("leaderboard", "--site=site")
    assert [(each["rank"], each["model"]) for each in board["ranked"]] == [
        (1, "strong"),
        (1, "tied"),
        (3, "weak"),
    ]
    assert Decimal(board["ranked"][0]["cost_per_solve_usd"]) == 110
    assert [each["model"] for each in board["not_scores"]] == ["picky"]
    assert len(other["ranked"]) == 1
    assert "Not a score" in small.erdos("leaderboard", "one", "part").stdout
    site = small.folder / "site"
    assert 'href="campaigns/one/index.html"' in (site / "index.html").read_text()
    assert sorted(folder.parent.name for folder in site.glob("campaigns/one/*/receipt.json")) == [
        "1",
        "2",
        "4",
    ]
    assert "-- one/2" in (site / "campaigns/one/2/index.html").read_text()
    small.erdos("correct", "retire", "one", "c", "--reason=It is misstated.")
    shorter, whole = small.json("leaderboard", "one", "two")
    assert (shorter["set"]) == (f"{whole['set']}, less 1 retired")
    assert len(whole["ranked"]) == 1


def test_the_likely_cost_stands_beside_the_worst_case_once_there_are_earlier_attempts(small, serve):
    server = serve(in_order())
    run = ["run", small.problems, "--yes", "--attempts=3", *server.arguments()]
    assert "likely" not in small.erdos(*run, "--name=first").stderr
    assert f"about ${server.bill:.2f}"[:10] in small.erdos(*run, "--name=second").stderr
    assert "likely" not in small.erdos(*run, "--name=other", "--max-usd=3").stderr


def test_a_failed_baseline_shows_leans_errors(lab):
    problem = lab.file(
        "p.lean", "theorem hard : ∀ n : Nat, ∃ p, n < p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p := sorry\n"
    )
    assert lab.run(None, problem).outcome != "proved"
    assert "── Lean's errors" in lab.erdos("show", "test/1").stdout


def test_an_address_with_a_space_reaches_a_detached_runner_whole(lab, hook):
    address = f"{hook.address.replace('http', 'json')}/hook?-name=Erdos Bot"
    lab.erdos(*RUN, "--model=baseline", "--detach", "--notify", address)
    wait_until(lambda: "Finished" in str(hook.messages), 300)
    assert set(hook.paths) == {"/hook?name=Erdos+Bot"}


def test_a_resume_keeps_replaces_or_drops_the_addresses(small, serve, hook):
    def paths_told_by(*command):
        hook.paths.clear()
        small.erdos(*command, status=3)
        return set(hook.paths)

    run = ["run", small.problems, "--yes", *serve(lambda _: fail(401)).arguments()]
    assert paths_told_by(*run, "--name=test", f"--notify={hook.address}/first") == {"/first"}
    assert paths_told_by(*run, "--name=other") == set()
    assert paths_told_by("resume", "test") == {"/first"}
    assert paths_told_by("resume", "test", f"--notify={hook.address}/second") == {"/second"}
    assert paths_told_by("resume", "test") == {"/second"}
    assert paths_told_by("resume", "test", "--notify=none") == set()
    assert paths_told_by("resume", "test") == set()


def test_addresses_are_kept_for_their_user_alone_and_only_until_the_campaign_finishes(
    small, serve, hook
):
    server = serve(lambda _: fail(401))
    small.erdos(
        "run",
        small.problems,
        "--name=test",
        "--yes",
        *server.arguments(),
        "--notify",
        hook.address,
        status=3,
    )
    folder = small.folder / "state/erdos/notify"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert len(list(folder.iterdir())) == 1
    server.script = in_order()
    small.erdos("resume", "test")
    assert list(folder.iterdir()) == []


def test_a_paused_model_is_told_of_in_the_log_and_by_notification(small, serve, hook):
    empty = serve(lambda _: fail(429, "insufficient_quota"))
    price = "price = { input = 2, output = 10 }"
    model = small.file(
        "empty.toml", f'model = "compatible/x"\nname = "empty"\nbase_url = "{empty.url()}"\n{price}'
    )
    funded = small.file(
        "funded.toml", f'model = "compatible/y"\nbase_url = "{serve(in_order()).url()}"\n{price}'
    )
    run = ["run", small.problems, "--name=test", "--yes", "--model", model, "--model", funded]
    log = small.erdos(*run, "--notify", hook.address, status=3).stderr
    assert "empty is paused, and the other models go on. empty: check the key" in log
    assert "Paused: empty in test, while the other models go on." in str(hook.messages)


def test_a_flag_shows_at_once_and_outlasts_a_pause_and_an_abandonment(lab, serve):
    hold = threading.Event()
    server = serve(
        in_order(call("flag_statement", reason="No bound.\x1b[2J"), Turn("Hm.", hold=hold))
    )
    runner = lab.start(*RUN, *server.arguments())
    wait_until(lambda: server.requests == 2)

    def doubts(report):
        return [flag["message"] for flag in report["flags"] if flag["kind"] == "statement"]

    expected = ["The model doubts the statement of Challenge: No bound.\x1b[2J"]
    status = lab.json("status", "test")["attempts"][0]
    assert status["state"] == "running"
    assert status["flag"] == "No bound.\x1b[2J"
    assert "No bound." in lab.erdos("status", "test").stdout
    assert doubts(lab.report()) == expected
    assert "statement of Challenge: No bound.\\x1b[2J" in (lab.folder / "runner.log").read_text()

    runner.kill()
    runner.wait()
    hold.set()
    assert lab.json("status", "test")["attempts"][0]["state"] == "interrupted"
    assert doubts(lab.report()) == expected
    lab.ledger.claim("test/1").pause("For now.")
    lab.erdos("export", "test", "--out=test.zip")
    assert doubts(lab.json("report", "test.zip")) == expected
    lab.erdos("stop", "test/1", "--end")
    assert doubts(lab.report()) == expected
    assert audit(LedgerEvidence(lab.ledger, "test")).faults == []


def test_a_report_says_how_many_flags_it_does_not_list(small):
    records.campaign(
        small.ledger, "test", records.problem_set("a"), lambda _: ("abandoned", 1), attempts=23
    )
    assert "For review: 3 more" in small.erdos("report", "test").stdout


def test_a_campaign_at_its_cap_says_so_and_an_attempt_that_was_stopped_unstarted_is_paused(
    small, serve
):
    server = serve(lambda _: Turn("The final answer is: 1", output=4000))
    arguments = [
        "--name=test",
        "--yes",
        "--attempts=30",
        "--max-usd=1",
        "--max-total-usd=1.01",
        *server.arguments(),
    ]
    small.erdos("run", small.problems, *arguments, status=3)
    status = small.json("status", "test")
    assert status["message"].startswith("The campaign's cap of $1.01 is reached.")
    assert status["advice"].endswith("erdos resume test --max-total-usd X")
    waiting = next(
        each["id"] for each in reversed(status["attempts"]) if each["state"] == "not_started"
    )
    small.erdos("stop", waiting)
    now = {each["id"]: each["activity"] for each in small.json("status", "test")["attempts"]}
    assert now[waiting] == "paused. It was stopped with `erdos stop` before it started."


@pytest.mark.parametrize(
    "more", [{"param": "max_tokens"}, {"metadata": {"raw": "max_tokens: 64000 > 8192"}}]
)
def test_a_providers_error_as_a_sentence_keeps_what_names_its_cause(more):
    said = str(classify(str({"error": {"message": "Invalid value.", "code": None, **more}}), 400))
    assert said.startswith("HTTP 400: Invalid value. (")
    assert "max_tokens" in said
