"""`erdos correct amend`: fresh attempts count, and the old ones stay on the record."""

import csv
import io
import json
import zipfile
from dataclasses import replace
from decimal import Decimal

import amended_records
import pytest
import records
from helpers import PROOF, TRUE, read_lines
from scripted import call, fail, in_order, write

from harness.errors import BadInput
from harness.ledger.amendments import link_amendment
from harness.records.campaign_events import AmendmentBound, CapChanged
from harness.services.campaigns.amending import AmendRequest, plan_amendment
from harness.web.public_view import Reader

FIXED = "theorem t : 5 = 5 := sorry"
FIXED_AGAIN = "theorem t : 6 = 6 := sorry"


def small_set(**statements):
    entries = (
        f'[[problem]]\nid = "{key}"\nstatement = "{text}"\n' for key, text in statements.items()
    )
    return 'track = "small"\n' + "".join(entries)


def solves_what_is_fixed(seen):
    if "fixed" in seen.task:
        return in_order(write(PROOF), call("submit"))(seen)
    return in_order()(seen)


def words(text):
    return " ".join(text.split())


@pytest.fixture
def ran(small):
    """The model solves `a` for $1, and fails on `b` for $20."""
    endings = {"a": ("proved", 1), "b": ("gave_up", 20)}
    records.campaign(small.ledger, "test", records.problem_set("ab"), lambda a: endings[a.problem])
    return small


def faults_of(lab, name="test"):
    return lab.json("audit", name, "--no-recheck", status=1)["faults"]


def test_a_false_statement_is_amended_and_its_fresh_proof_is_checked_from_the_bundle(lab, serve):
    server = serve(in_order(write(PROOF), call("submit")))
    lab.file("set/wrong.lean", "theorem foo : 1 = 2 := sorry\n")
    lab.run(server, lab.folder / "set")
    assert lab.report()["models"][0]["solved"] == 0
    saved = lab.file("Fixed.lean", TRUE.read_text().replace("\n", "\r\n").encode("utf-16"))
    broken = lab.file("Broken.lean", "theorem foo : nonsense := sorry\n")
    refused = lab.erdos(
        "correct", "amend", "test", "wrong", broken, "--reason=Typo.", "-y", status=2
    )
    assert "nonsense" in refused.stderr
    assert lab.report()["corrections"] == []

    report = lab.json("correct", "amend", "test", "wrong", saved, "--reason=Typo.", "--yes")
    assert report["is_score"] is True
    assert report["models"][0]["outcomes"] == {"proved": 1}
    assert Decimal(report["spent"]["total_usd"]) == server.bill

    lab.erdos("export", "test", "--out=test.zip")
    audit = lab.json("audit", "test.zip", "--seal", report["seal"], "--save=proofs")
    assert audit["faults"] == []
    assert audit["rechecked"] == {"claimed": 1, "checked": 1, "withheld": 0}
    assert audit["report"] == report
    assert (lab.folder / "proofs/test-amended-1/1/Challenge.lean").read_text() == TRUE.read_text()


def test_each_model_gets_fresh_attempts_at_the_amended_problems_only(small, serve):
    server = serve(solves_what_is_fixed)
    small.file("set.toml", small_set(a="fixed a", b="wrong b", c="wrong c"))
    small.file("hint.txt", "Be brief.")
    second = ["--model", small.scripted_model("compatible/second")]
    options = ["--name=test", "--yes", "--attempts=2", "--prompt=hint.txt"]
    small.erdos("run", "set.toml", *options, *server.arguments(), *second)
    first_bill = server.bill
    asked_before = len(server.seen)
    small.file("set.toml", small_set(a="fixed a", b="fixed b", c="fixed c"))
    amend = ["correct", "amend", "test", "b", "c", "set.toml", "--reason=Misstated."]
    small.erdos(*amend, stdin="n\n", status=2)
    assert small.report()["amendments"] == []

    shown = words(small.erdos(*amend, "--yes").stdout)
    assert "The statement of b was amended. Superseded attempts: 0/4 solved" in shown
    assert "Fresh attempts, in test-amended-1: 4/4 solved" in shown
    fresh = server.seen[asked_before:]
    assert not any("fixed a" in seen.task for seen in fresh)
    assert all("Be brief." in seen.text for seen in fresh)
    report = small.report()
    assert report["is_score"] is True
    assert [(each["solved"], each["planned"]) for each in report["models"]] == [(6, 6), (6, 6)]
    assert [each["solved"] for each in report["before_corrections"]] == [2, 2]
    assert sum(Decimal(each["total_usd"]) for each in report["before_corrections"]) == first_bill
    assert Decimal(report["spent"]["total_usd"]) == server.bill
    assert report["models"][0]["other_campaigns"] == []
    assert small.json("audit", "test")["faults"] == []


def test_a_paused_amendment_keeps_the_denominator_until_it_is_resumed(small, serve):
    outage = []
    server = serve(lambda seen: outage[0] if outage else solves_what_is_fixed(seen))
    small.file("set.toml", small_set(a="wrong"))
    small.erdos("run", "set.toml", "--name=test", "--yes", *server.arguments())
    small.file("set.toml", small_set(a="fixed"))
    outage.append(fail(401, "authentication_error"))
    paused = small.erdos(
        "correct", "amend", "test", "a", "set.toml", "--reason=No.", "-y", status=3
    )
    assert "erdos resume test-amended-1" in paused.stderr
    assert small.report()["not_a_score"] == ["In test-amended-1: 1 of 1 attempts have not ended."]
    assert small.report()["models"][0]["planned"] == 1
    small.erdos("export", "test", "--out=test.zip")
    assert small.json("audit", "test.zip")["faults"] == []
    assert "test-amended-1 is stopped" in small.erdos("stop", "test").stderr
    assert "erdos resume test-amended-1" in small.erdos("resume", "test", status=3).stderr
    outage.clear()
    small.erdos("resume", "test-amended-1")
    assert small.report()["is_score"] is True
    assert small.report()["models"][0]["solved"] == 1


def test_every_form_shows_the_old_and_the_fresh_attempts(ran):
    amended_records.amend(ran, "test", "a", FIXED, ("gave_up", 7))
    ran.erdos("export", "test", "--out=test.zip")
    for source in ("test", "test.zip"):
        text = words(ran.erdos("report", source).stdout)
        assert "test/1 superseded a m proved $1.00" in text
        assert "test-amended-1/1 fresh a m gave_up $7.00" in text
        assert "Superseded attempts are left out. With them, the campaign cost $28.00." in text
        audit = words(ran.erdos("audit", source, "--no-recheck").stdout)
        assert "Superseded attempts: 1/1 solved for $1.00" in audit
        assert "Fresh attempts, in test-amended-1: 0/1 solved for $7.00" in audit
        assert "This campaign's seal covers them." in audit
    lines = csv.DictReader(io.StringIO(ran.erdos("report", "test", "--format=csv").stdout))
    assert [(line["attempt"], line["outcome"], line["outcome_as_run"]) for line in lines] == [
        ("test/1", "superseded", "proved"),
        ("test/2", "gave_up", "gave_up"),
        ("test-amended-1/1", "gave_up", "gave_up"),
    ]
    assert "a, before its amendment" in ran.erdos("report", "test", "--format=html").stdout


def test_a_fresh_proof_is_never_paired_with_the_old_statement(ran):
    amended_records.amend(ran, "test", "b", FIXED)
    ran.erdos("export", "test", "--format=training", "--out=train.jsonl")
    statements = {
        row["problem"]: row["statement"] for row in read_lines(ran.folder / "train.jsonl")
    }
    assert statements["b"] == FIXED
    old = ran.ledger.registration("test").public_problems["b"]
    assert [row.attempt for row in Reader(ran.ledger).history(old)] == ["test/2"]
    ran.erdos("leaderboard", "--site=site")
    campaigns = ran.folder / "site/campaigns"
    assert 'href="../test-amended-1/1/index.html"' in (campaigns / "test/index.html").read_text()
    assert (campaigns / "test-amended-1/1/Challenge.lean").read_text() == FIXED


def test_an_amendment_counts_once_and_is_no_score_of_its_own(ran):
    amended_records.amend(ran, "test", "b", FIXED)
    assert ran.json("report", "test", "test-amended-1") == ran.json("report", "test")
    assert ran.report("test-amended-1")["not_a_score"] == [
        "It is an amendment, whose attempts count in test."
    ]


def test_an_amended_campaign_is_ranked_with_one_that_ran_the_mended_set(ran):
    amended_records.amend(ran, "test", "b", FIXED)
    wrong = records.problem_set("ab")
    a, b = wrong.problems
    mended = replace(wrong, problems=(a, b.model_copy(update={"statement": FIXED})))
    records.campaign(ran.ledger, "later", mended, models=["new"])
    records.campaign(ran.ledger, "stale", wrong, models=["old"])
    together, apart = ran.json("leaderboard")
    assert [(each["model"], each["notes"]) for each in together["ranked"]] == [
        ("m", ["amended: b"]),
        ("new", []),
    ]
    assert apart["terms"] == {"problems": "its own statement of b"}


def test_a_second_amendment_supersedes_the_first_and_brings_a_retired_problem_back(ran):
    amended_records.amend(ran, "test", "b", FIXED)
    ran.erdos("correct", "retire", "test", "b", "--reason=Still wrong.")
    assert ran.report()["models"][0]["planned"] == 1
    amended_records.amend(ran, "test", "b", FIXED_AGAIN, ("disproved", 3))
    report = ran.report()
    assert report["models"][0]["outcomes"] == {"proved": 1, "disproved": 1}
    assert report["amendments"][1]["superseded"][0]["attempt"] == "test-amended-1/1"
    assert report["spent"]["total_usd"] == "31"
    assert ran.json("audit", "test", "--no-recheck")["faults"] == []


def test_a_hidden_problem_stays_hidden_when_it_is_amended(small):
    problems = records.problem_set(["shown", "unnamed"], split={"unnamed": "hidden"})
    records.campaign(small.ledger, "test", problems)
    amended_records.amend(small, "test", "unnamed", FIXED)
    small.erdos("correct", "solved", "test", "unnamed", "2020", "--reason=A preprint.")
    small.erdos("export", "test", "--out=test.zip")
    with zipfile.ZipFile(small.folder / "test.zip") as bundle:
        assert not any(FIXED.encode() in bundle.read(name) for name in bundle.namelist())
    assert small.json("audit", "test.zip", "--no-recheck")["faults"] == []
    assert "unnamed" not in json.dumps(Reader(small.ledger).report("test"))
    assert "unnamed" not in small.erdos("leaderboard", "--json").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("test b old.lean", "has already run this statement of b"),
        ("test b amended.lean", "has already run this statement of b"),
        ("test z new.lean", "test did not run a problem z"),
        ("test a b new.lean", "To amend several, give a set"),
        ("test a missing.lean", "There is no file"),
        ("test b hidden.toml", "hidden.toml has no problem b"),
        ("test a hidden.toml", "cannot change whether it is hidden"),
        ("test a small.toml", "is of the track small"),
        ("test-amended-1 b new.lean", "is an amendment of test"),
        ("unfinished a new.lean", "erdos stop unfinished/1 --end"),
        ("capped a new.lean", "may cost $300.00, and capped has $100.00 left of its cap"),
    ],
)
def test_a_bad_amendment_is_refused_and_nothing_is_recorded(ran, arguments, message):
    amended_records.amend(ran, "test", "b", FIXED)
    records.register(ran.ledger, "unfinished", records.problem_set("a"))
    records.campaign(ran.ledger, "capped", records.problem_set("a"), max_total_usd=400)
    ran.file("old.lean", records.problem_set("ab").problems[1].statement)
    ran.file("new.lean", FIXED_AGAIN)
    ran.file("hidden.toml", '[[problem]]\nid = "a"\nfile = "new.lean"\nsplit = "hidden"\n')
    before = ran.ledger.campaigns()
    refused = ran.erdos("correct", "amend", *arguments.split(), "--reason=No.", "--yes", status=2)
    assert message in words(refused.stderr)
    assert ran.ledger.campaigns() == before


def test_an_amendment_with_other_tools_needs_consent_and_ends_the_score(ran, monkeypatch):
    upgraded = records.TRACK.fingerprint() | {"lean": "4.34.0"}
    monkeypatch.setattr(records.TRACK, "fingerprint", lambda: upgraded)
    with pytest.raises(BadInput, match="its lean changed"):
        amended_records.amend(ran, "test", "b", FIXED)
    amended_records.amend(ran, "test", "b", FIXED, accept_changes=True)
    assert ran.report()["not_a_score"] == ["The fresh attempts in test-amended-1 had another lean."]


def test_what_spoils_an_amendment_spoils_the_score(ran):
    amended_records.amend(ran, "test", "b", FIXED)
    ran.ledger.record("test-amended-1", CapChanged(cap=Decimal(900)))
    assert ran.report()["not_a_score"] == [
        "In test-amended-1: The campaign's cap was changed after it was registered."
    ]


def richer(plan):
    return replace(plan, budget=plan.budget.model_copy(update={"max_usd": Decimal(900)}))


def with_a_stronger_model(plan):
    return replace(plan, models=[plan.models[0].model_copy(update={"model": "compatible/best"})])


def with_the_old_statement(plan):
    old = replace(plan.problems, problems=records.problem_set("ab").problems[1:])
    return replace(plan, problems=old, whole_set=old)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (richer, "has another budget"),
        (with_a_stronger_model, "has other models or prices"),
        (with_the_old_statement, "repeats a statement of b that was attempted before"),
    ],
)
def test_the_audit_finds_fresh_attempts_that_had_other_terms(ran, change, fault):
    request = AmendRequest("test", ["b"], str(ran.file("new.lean", FIXED)), "It is misstated.")
    change(plan_amendment(ran.ledger, request)).register(ran.ledger, records.TRACK)
    ran.erdos("export", "test", "--out=test.zip")
    assert faults_of(ran, "test.zip") == [f"test: its amendment test-amended-1 {fault}."]


def test_the_audit_finds_an_amendment_that_drops_a_failed_problem(ran):
    amended_records.amend(ran, "test", "a", FIXED)
    amendment, original = map(ran.ledger.registration, ["test-amended-1", "test"])
    link_amendment(ran.ledger.database, amendment, original, problems=["b"], reason="Too hard.")
    assert any("attempts other problems" in fault for fault in faults_of(ran))


def test_the_audit_finds_an_amendment_that_is_not_the_one_that_was_sealed(ran):
    amended_records.amend(ran, "test", "b", FIXED)
    ran.ledger.record("test", AmendmentBound(campaign="test-amended-1", head="0" * 64))
    assert faults_of(ran) == [
        "test: its amendment test-amended-1 is not the record that was bound into this campaign."
    ]


def test_a_bundle_without_its_amendment_fails(ran):
    amended_records.amend(ran, "test", "b", FIXED)
    ran.erdos("export", "test", "--out=test.zip")
    with (
        zipfile.ZipFile(ran.folder / "test.zip") as whole,
        zipfile.ZipFile(ran.folder / "cut.zip", "w") as cut,
    ):
        for name in whole.namelist():
            if not name.startswith("amendments/"):
                cut.writestr(name, whole.read(name))
    (fault,) = faults_of(ran, "cut.zip")
    assert "amendments/test-amended-1" in fault
