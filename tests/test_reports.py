"""Figures, corrections, outside claims and output formats."""

import csv
import io
import itertools
import json
import re
import zipfile
from decimal import Decimal

import pytest
import records
from fastapi import FastAPI
from fastapi.testclient import TestClient
from helpers import CASES, PROOF, TRUE
from scripted import bash, call, in_order, write

from harness.records.campaign_events import Rechecked
from harness.report.figures.statistics import paired_p_value, pass_at, wilson
from harness.web.campaign_pages import campaign_pages
from harness.web.public_view import Reader


def test_a_ledger_like_epochs_announcement(small):
    records.like_epochs_announcement(small.ledger)
    report = small.json("report", "score", "more", "again", "last")
    (score,) = report["scores"]
    best = score["models"][0]
    assert best["solved"] == 2
    assert best["planned"] == 68
    assert best["proved"] == 1
    assert best["disproved"] == 1
    assert best["cost_usd"] == "19864"
    assert best["cost_per_solve_usd"] == "9932"
    assert best["other_campaigns"] == ["more", "again", "last"]
    assert score["models"][1]["other_campaigns"] == []
    assert [(point["usd"], point["solved"]) for point in best["by_budget"]] == [
        ("172", 1),
        ("222", 2),
    ]
    assert any("lean4#14806" in advisory for advisory in score["advisories"])
    assert [each["name"] for each in report["not_scores"]] == ["more", "again", "last"]
    together = report["models"][0]
    assert together["problems_solved"] == 5
    assert together["problems"] == 68
    assert report["is_score"] is False
    assert together["unsolved"] == {"problems": 63, "attempts": 269}

    text = " ".join(small.erdos("report", "score", "more", "again", "last").stdout.split())
    as_score, apart = text.split("All attempts together: not a score")
    assert "best 2/68 2.9% 0.8–10.1%" in as_score
    assert all(
        words in apart
        for words in ("best 5/68", "74 best 7 of 7", "548 best 1 of 4", "269 attempts on the 63")
    )


def test_the_formulas():
    assert [round(end, 4) for end in wilson(2 / 68, 68)] == [0.0081, 0.101]
    assert wilson(0, 10) == (0, pytest.approx(0.2775, abs=1e-4))
    subsets = list(itertools.combinations([1, 1, 0, 0, 0, 0, 0], 3))
    assert pass_at(3, 7, 2) == pytest.approx(sum(map(any, subsets)) / len(subsets))
    assert paired_p_value([1] * 6 + [0] * 9) == 2 / 64
    assert paired_p_value([1, -1]) == 1
    assert paired_p_value([]) == 1
    assert paired_p_value([1, 0.5, 0.5, 1]) == pytest.approx(2 / 16, abs=0.01)


def test_repetitions_topics_cutoffs_and_a_paired_comparison(small):
    fields = {
        "topics": {"a": ["primes"], "b": ["primes", "graphs"]},
        "solved_on": {"a": "2020-05-01", "b": "2026-09"},
    }
    wins = {("x", "a"): 4, ("x", "b"): 1, ("y", "a"): 2}

    def result(attempt):
        return (
            "proved"
            if attempt.repetition <= wins.get((attempt.model, attempt.problem), 0)
            else "error"
        ), 1

    records.campaign(
        small.ledger,
        "test",
        records.problem_set("abc", **fields),
        result,
        models="xy",
        attempts=4,
        cutoff="2025-12",
    )
    report = small.report()
    x = report["models"][0]
    assert report["is_score"] is True
    assert x["planned"] == 12
    assert x["solved"] == 5
    assert x["outcomes"] == {"error": 7, "proved": 5}
    assert x["interval"] == pytest.approx(wilson(5 / 12, 3), abs=1e-6)
    assert x["pass_at_k"] == pytest.approx(
        {"1": 5 / 12, "2": 1.5 / 3, "3": 1.75 / 3, "4": 2 / 3}, abs=1e-6
    )
    assert {topic: each["solved"] for topic, each in x["topics"].items()} == {
        "graphs": 1,
        "primes": 5,
    }
    assert [x["after_cutoff"][key] for key in ("left_out", "solved", "planned")] == [["a"], 1, 8]
    assert report["problems"]["b"] == {
        "x": {"attempts": 4, "solved": 1},
        "y": {"attempts": 4, "solved": 0},
    }
    assert report["comparisons"] == [
        {
            "models": ["x", "y"],
            "problems": 3,
            "better": [2, 0],
            "difference": 0.25,
            "p_value": pytest.approx(0.5, abs=0.02),
        }
    ]


def test_an_unfinished_campaign_keeps_its_denominator_and_is_not_a_score(small):
    records.campaign(
        small.ledger,
        "test",
        records.problem_set("abc"),
        lambda a: ("proved", 1) if a.problem == "a" else None,
    )
    report = small.report()
    assert report["not_a_score"] == ["2 of 3 attempts have not ended."]
    assert report["models"][0]["outcomes"] == {"not_started": 2, "proved": 1}


def test_corrections_extend_the_record_and_the_report_shows_both_sides(small):
    costs = {"a": 100, "b": 270, "c": 10}
    seal = records.campaign(
        small.ledger, "test", records.problem_set("abc"), lambda a: ("proved", costs[a.problem])
    )
    before = small.ledger.events("test")
    assert (
        "$190.00 higher"
        in small.erdos(
            "correct", "reprice", "test", "--price=0,1.5", "--reason=Wrong table."
        ).stdout
    )
    small.erdos("correct", "retire", "test", "c", "--reason=Misstated.")
    small.erdos("correct", "note", "test", "Faithful.", "--attempt=test/1", "--by=reviewer")
    report = small.report()
    assert [report["before_corrections"][0][key] for key in ("solved", "planned", "cost_usd")] == [
        3,
        3,
        "380",
    ]
    assert [report["models"][0][key] for key in ("solved", "planned", "cost_usd")] == [1, 2, "555"]
    assert report["models"][0]["outcomes"] == {"proved": 1, "solved_over_cap": 1}
    assert "test/2 now costs $405.00, over the cap" in small.erdos("report", "test").stdout
    assert small.ledger.events("test")[: len(before)] == before
    audit = small.json("audit", "test", "--seal", seal, "--no-recheck")
    assert audit["ok"] is True
    assert audit["notes"][0] == "Added since the published seal: repriced, retired, noted."
    assert "retired" in small.erdos("report", "test", "--format=csv").stdout


@pytest.mark.slow
def test_checking_again_can_grant_an_undecided_solve_and_withdraw_one(lab, serve):
    slow = PROOF + "#eval IO.sleep 3000\n"
    assert lab.run(serve(in_order(write(slow))), check_time=2).outcome == "undecided"
    assert (
        lab.erdos("correct", "recheck", "test", "--reason=More time.").stdout == "test/1: proved\n"
    )
    report = lab.report()
    assert report["before_corrections"][0]["solved"] == 0
    assert report["models"][0]["solved"] == 1
    lab.erdos("show", "test/1", "--save=saved")
    assert json.loads((lab.folder / "saved/receipt.json").read_text())["verdict"] == "proved"
    late = lab.erdos("correct", "recheck", "test", "--timeout=1s", "--reason=In haste.", status=3)
    assert "the earlier verdict stands" in late.stdout
    report = lab.report()
    assert report["models"][0]["solved"] == 1
    assert [flag["kind"] for flag in report["flags"]] == ["inconclusive_recheck"]
    lab.file("kernel", "#!/bin/sh\nexit 1\n").chmod(0o755)
    lab.erdos(
        "correct", "recheck", "test", "--certify-with=export=./kernel", "--reason=A newer kernel."
    )
    assert lab.report()["models"][0]["outcomes"] == {"undecided": 1}
    assert lab.json("audit", "test")["ok"]


def test_a_rejection_cannot_be_set_aside_as_inconclusive(small):
    records.campaign(small.ledger, "test", records.problem_set("a"), lambda _: ("proved", 1))
    rejection = Rechecked(
        attempt="test/1", verdict="rejected", kernels=[], reason="No.", inconclusive=True
    )
    small.ledger.record("test", rejection)
    faults = small.json("audit", "test", "--no-recheck", status=1)["faults"]
    assert any("has a verdict, yet is set aside" in fault for fault in faults)


@pytest.mark.parametrize("model", [[], ["--model=compatible/local"]])
def test_a_model_is_repriced_in_each_of_its_agents(small, serve, model):
    server = serve(in_order())
    small.file("own.py", "from harness.agents.builtin.loop import BuiltinAgent as Own\n")
    agents = ["--agent=builtin", "--agent=own.py:Own"]
    small.erdos("run", small.problems, "--name=test", "--yes", *server.arguments(), *agents)
    small.erdos("correct", "reprice", "test", *model, "--price=4,20", "--reason=Wrong table.")
    report = small.report()
    assert len(report["models"]) == 2
    assert Decimal(report["spent"]["total_usd"]) == 2 * server.bill
    assert small.json("audit", "test")["faults"] == []


def test_one_price_is_not_applied_to_several_models(small):
    records.campaign(small.ledger, "test", records.problem_set("a"), models="xy")
    refused = small.erdos("correct", "reprice", "test", "--price=4,20", "--reason=No.", status=2)
    assert "with --model: x, y." in refused.stderr


def test_only_a_solve_that_counts_is_verified_in_the_csv(small):
    outcomes = {"a": "proved", "b": "gave_up", "c": "proved"}
    records.campaign(
        small.ledger, "test", records.problem_set("abc"), lambda a: (outcomes[a.problem], 1)
    )
    small.erdos("correct", "retire", "test", "c", "--reason=Misstated.")
    lines = csv.DictReader(io.StringIO(small.erdos("report", "test", "--format=csv").stdout))
    assert [line["verified"] for line in lines] == ["True", "False", "False"]


def test_looking_for_proved_attempts_does_not_find_the_disproved(small):
    outcomes = {"a": "proved", "b": "disproved"}
    records.campaign(
        small.ledger, "test", records.problem_set("ab"), lambda a: (outcomes[a.problem], 1)
    )
    app = FastAPI()
    app.include_router(campaign_pages(small.ledger, Reader(small.ledger)))
    page = TestClient(app).get("/campaigns/test/attempts", params={"q": "Proved"}).text
    assert "test/1" in page
    assert "test/2" not in page


@pytest.mark.parametrize("models", ["abcdef", "abcdefg", "abcdefghijklmnopqrst"])
def test_each_model_has_its_own_colour_in_both_plots_and_the_legend(small, models):
    records.campaign(
        small.ledger, "test", records.problem_set("a"), lambda _: ("proved", 1), models=models
    )
    page = small.erdos("report", "test", "--format=html").stdout
    colours = re.findall(r'<g color="(.*?)"', page)
    assert len(set(colours)) == len(models)
    assert re.findall(r'<path color="(.*?)"', page) == colours
    assert re.findall(r'<rect [^>]*fill="(.*?)"', page) == colours


CLEAN = "problem,model,outcome,cost,hours\n74,Modèle,disproved,1222.50,10.5\n126,Modèle,failed,,\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffProblem , Model,Outcome,Cost (USD),Hours,Notes\r\n"
        '74,Modèle, Disproved ,"$1,222.50",10:30,"a\r\nb"\r\n\r\n126,Modèle,FAILED,n/a\r\n,,,,,\r\n'.encode(),
        "sep=;\r\nproblem;model;outcome;cost;hours\r\n74;Modèle;disproved;1.222,50;10,5\r\n126;Modèle;failed;;\r\n".encode(
            "cp1252"
        ),
        f"Attempts; as announced\nExported, 2026\n\n{CLEAN}".encode(),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        b'{"problem": 74, "model": "Mod\\u00e8le", "outcome": "disproved", "cost": 1222.5, "hours": 10.5}\n\n'
        b'{"problem": "126", "model": "Mod\\u00e8le", "outcome": false, "cost": null}',
    ],
    ids=["excel", "european", "titled", "unicode_text", "jsonl"],
)
def test_outside_claims_read_as_spreadsheets_save_them(small, saved):
    small.erdos("claims", small.file("clean.csv", CLEAN), "--name=clean", "--source=A blog")
    small.erdos("claims", small.file("saved.csv", saved), "--name=saved")
    clean, other = (small.ledger.events(name)[0].blobs["claims"] for name in ("clean", "saved"))
    assert small.ledger.blob(clean) == small.ledger.blob(other)
    report = small.report("clean")
    assert report["not_a_score"] == ["These attempts are reported, not verified. Source: A blog."]
    assert [
        report["models"][0][key] for key in ("solved", "cost_usd", "attempts_of_unknown_cost")
    ] == [1, "1222.5", 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,m,maybe,1,1\n", "row 4: the outcome 'maybe' is not known"),
        (CLEAN + "1,m,failed,-5,1\n", "row 4: '-5' is not an amount"),
        (CLEAN + "1,m,failed,1,200,3\n", "row 4: it has more cells than the header"),
        (CLEAN + '1,"m,failed,1,1\n2,m,failed,1,1\n', "row 4: its quotes do not pair up"),
        ("problem,model\n1,m\n", "no column 'outcome'"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(small, text, message):
    assert (
        message in small.erdos("claims", small.file("bad.csv", text), "--name=bad", status=2).stderr
    )
    assert small.ledger.campaigns() == []


def test_strangers_text_stays_text_in_every_format(small):
    problem = '=HYPERLINK("x")|<script>alert(1)</script>'
    model = "[red]@m*[/red]\x1b[2J"
    small.erdos(
        "claims",
        small.file(
            "c.jsonl", json.dumps({"problem": problem, "model": model, "outcome": "proved"})
        ),
        "--name=c",
    )
    for name in ("r.csv", "r.md", "r.html"):
        small.erdos("report", "c", "--out", name)
    (row,) = csv.DictReader(io.StringIO((small.folder / "r.csv").read_text("utf-8-sig")))
    assert (row["problem"]) == (f"'{problem}")
    assert row["verified"] == "False"
    assert row["cost_usd"] == ""
    assert r"\|\<script\>" in (small.folder / "r.md").read_text()
    page = (small.folder / "r.html").read_text()
    assert "&lt;script&gt;" in page
    assert not any(words in page for words in ("<script", "http://", "https://", "src="))
    assert "[red]@m*[/red]\\x1b[2J" in small.erdos("report", "c").stdout
    assert small.json("audit", "c", "--no-recheck")["ok"]


@pytest.mark.slow
def test_inspect_reads_the_exported_transcripts(lab, serve):
    from inspect_ai.log import read_eval_log

    server = serve(
        in_order(bash("echo hello"), call("flag_statement", reason="Odd."), write(PROOF))
    )
    lab.file("set/true.lean", TRUE.read_text())
    lab.file("set/false.lean", (CASES / "axiom/Challenge.lean").read_text())
    lab.run(server, lab.folder / "set", "anthropic")
    lab.erdos("export", "test", "--format=inspect", "--out=logs")
    log = read_eval_log(str(next((lab.folder / "logs").iterdir())))
    assert log.status == "success"
    assert log.results.scores[0].metrics["accuracy"].value == 0.5
    assert {sample.id: sample.scores["erdos"].value for sample in log.samples} == {
        "false": "I",
        "true": "C",
    }
    messages = log.samples[0].messages
    assert [message.role for message in messages[:4]] == ["system", "user", "assistant", "tool"]
    assert messages[2].tool_calls[0].arguments == {"command": "echo hello"}
    assert messages[3].text == "hello"
    assert "Odd." not in [message.text for message in messages]
    assert sum(Decimal(sample.metadata["cost_usd"]) for sample in log.samples) == server.bill


def test_a_hidden_problem_that_was_solved_before_the_cutoff_is_left_out(small):
    problems = records.problem_set("ab", split={"b": "hidden"}, solved_on={"b": "2020-05-01"})
    records.campaign(small.ledger, "test", problems, cutoff="2025-12")
    small.erdos("export", "test", "--out=test.zip")
    for report in (small.report(), small.json("audit", "test.zip")["report"]):
        assert report["models"][0]["after_cutoff"]["left_out"] == ["b"]
    with zipfile.ZipFile(small.folder / "test.zip") as bundle:
        assert not any(b"2020-05" in bundle.read(name) for name in bundle.namelist())


def test_a_campaign_beside_its_own_bundle_counts_once(small):
    records.campaign(small.ledger, "test", records.problem_set("a"))
    small.erdos("export", "test", "--out=test.zip")
    assert small.json("report", "test", "test.zip")["models"][0]["planned"] == 1
