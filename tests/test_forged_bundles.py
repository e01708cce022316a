"""A forger who edits a bundle and works every hash out again still has to leave the published registration alone."""

import json
import zipfile
from decimal import Decimal

import pytest
import records
from forging import Forgery
from helpers import PROOF, TRUE, Lab
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import Server, call, fail, in_order, write

import harness
from harness.audit.bundle import Bundle, write_bundle

SORRY = "import Challenge\ntheorem foo.proof : type_of% @foo := sorry\n"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory, pipeline):
    """test/1 submits `sorry` and meets a failed call. test/2 proves its statement. An earlier campaign ran them too."""
    faults = [fail(500), fail(429)]

    def script(seen):
        if "-- hard" not in seen.task:
            return in_order(write(PROOF), call("submit"))(seen)
        if faults:
            return faults.pop()
        return in_order(write(SORRY), call("submit"))(seen)

    with Lab(tmp_path_factory.mktemp("honest")) as lab, Server(script) as server:
        lab.file("set/a.lean", TRUE.read_text() + "-- hard")
        lab.file("set/b.lean", TRUE.read_text())
        lab.plan(server, lab.folder / "set", name="earlier").register(lab.ledger, records.TRACK)
        lab.run(server, lab.folder / "set", max_working_time="2h", max_time="1d")
        write_bundle(lab.ledger, "test", lab.folder / "test.zip", transcripts=True)
    return lab.folder / "test.zip"


def test_hashing_an_honest_record_again_changes_nothing(bundle, tmp_path):
    found = harness.audit_campaign(Forgery(bundle).write(tmp_path / "same.zip"), recheck=True)
    assert found["faults"] == []
    assert found["rechecked"] == {"claimed": 1, "checked": 1, "withheld": 0}
    assert "Solves claimed: 1. Checked again: 1. Hidden: 0." in found["notes"]
    assert found["report"]["models"][0]["other_campaigns"] == ["earlier"]


@pytest.mark.parametrize("with_a_later_check", [True, False])
def test_a_sorry_whose_receipt_says_proved_fails_the_recheck(bundle, tmp_path, with_a_later_check):
    forgery = Forgery(bundle)
    (checked,), ended = forgery.events("test/1", "checked"), forgery.chains["test/1"][-1]
    if with_a_later_check:
        forgery.chains["test/1"].insert(-1, json.loads(json.dumps(checked)))
    forgery.set_blob(
        checked,
        "receipt",
        forgery.blob(checked, "receipt") | {"verdict": "proved", "certified": True},
    )
    checked["data"] |= {"verdict": "proved", "reason": None, "verified": True}
    ended["data"] = {
        key: value for key, value in ended["data"].items() if key not in ("reasons", "submissions")
    }
    ended["data"]["outcome"] = "proved"
    (fault,) = forgery.faults(tmp_path, recheck=True)
    assert (
        "checked again after a submission was accepted" if with_a_later_check else "is now rejected"
    ) in fault


def test_a_claim_from_outside_is_whole_but_never_counts_as_checked(lab):
    lab.erdos(
        "claims",
        lab.file("claims.csv", "problem,model,outcome\n1,theirs,proved\n"),
        "--name=theirs",
    )
    assert harness.audit_campaign("theirs", results=lab.results)["unchecked"] == 1
    assert "1 of its solves were NOT checked" in lab.erdos("audit", "theirs").stdout
    assert "theirs" in lab.erdos("status", "theirs").stdout


@settings(max_examples=150)
@given(data=st.data())
def test_an_edit_that_is_hashed_again_is_caught(bundle, tmp_path_factory, data):
    forgery = Forgery(bundle)
    attempt = data.draw(st.sampled_from(["test/1", "test/2"]))
    ended = forgery.chains[attempt][-1]["data"]

    def one(kind, chain=attempt):
        return data.draw(st.sampled_from(forgery.events(chain, kind)))

    def less(amount):
        return data.draw(
            st.decimals("-1000", amount, places=9).map(
                lambda value: f"{value - 1 / Decimal(10**9):f}"
            )
        )

    def reserve_less():
        """The event that closes the call is made to agree."""
        reserved = one("reserved")
        reserved["data"]["usd"] = less(reserved["data"]["usd"])
        for event in forgery.chains[attempt]:
            if (
                event["kind"] in ("released", "unconfirmed")
                and event["data"]["call"] == reserved["seq"]
            ):
                event["data"]["usd"] = reserved["data"]["usd"]

    def settle_for_less():
        settled = one("settled")["data"]
        settled["usd"] = less(settled["usd"])

    def work_too_long():
        ended["working_seconds"] = ended["wall_seconds"] = data.draw(st.floats(2.1 * 3600, 1e9))

    def call_too_late():
        forgery.events(attempt, "reserved")[-1]["at"] += (
            data.draw(st.integers(25, 10**4)) * 3600_000
        )

    def drop_other_campaigns():
        forgery.about["others"] = data.draw(st.sampled_from([{}, {"earlier": []}]))
        del forgery.chains["test"][-1]["blobs"]["others"]

    def correct_it_to_a_solve():
        verdict = data.draw(st.sampled_from(["proved", "disproved", "correct"]))
        event = json.loads(json.dumps(forgery.chains["test"][-1])) | {
            "kind": "rechecked",
            "blobs": {},
        }
        event["data"] = {"attempt": "test/1", "verdict": verdict, "kernels": [], "reason": ""}
        forgery.set_blob(event, "receipt", forgery.blob(one("checked", "test/2"), "receipt"))
        forgery.chains["test"].append(event)

    outcomes = st.sampled_from(["proved", "disproved", "correct", "solved", "unfinished"])
    edits = [
        *(
            reserve_less,
            settle_for_less,
            work_too_long,
            call_too_late,
            drop_other_campaigns,
            correct_it_to_a_solve,
        ),
        lambda: ended.update(
            {data.draw(st.sampled_from(["wall_seconds", "working_seconds", "checker_seconds"])): -1}
        ),
        lambda: ended.update(
            outcome=data.draw(outcomes.filter(lambda outcome: outcome != ended["outcome"]))
        ),
        lambda: ended.update(submissions=data.draw(st.integers(2, 9))),
        lambda: forgery.chains["test/2"][-1]["data"].update(kernels=[["lean", "4.99.0"]]),
        lambda: one("reserved")["data"].update(model="cheaper"),
        lambda: one("settled").update(kind="released"),
        lambda: one("unconfirmed", "test/1")["data"].update(usd="0"),
        lambda: forgery.chains[attempt].remove(
            one(data.draw(st.sampled_from(["started", "reserved", "settled"])))
        ),
    ]
    data.draw(st.sampled_from(edits))()
    assert forgery.faults(tmp_path_factory.mktemp("forged"))


ANSWER = "import Research.Problems.Solved\n"


def test_a_recheck_sees_only_what_the_attempt_saw(lab, serve, project):
    """The proof is sound, but it imports a module of the project that its statement does not."""
    server = serve(in_order(write(ANSWER + PROOF), call("submit")))
    assert lab.run(server, setup={"project": str(project)}).outcome == "gave_up"
    write_bundle(lab.ledger, "test", lab.folder / "test.zip", transcripts=True)
    forgery = Forgery(lab.folder / "test.zip")
    (checked,), ended = forgery.events("test/1", "checked"), forgery.chains["test/1"][-1]
    assert checked["data"]["reason"] == "bad_import"
    forgery.set_blob(
        checked,
        "receipt",
        forgery.blob(checked, "receipt") | {"verdict": "proved", "certified": True},
    )
    checked["data"] |= {"verdict": "proved", "reason": None, "verified": True}
    ended["data"] |= {"outcome": "proved", "reasons": {}}
    (fault,) = forgery.faults(lab.folder, recheck=True, project=project)
    assert "is now rejected. The submission imports Research.Problems.Solved" in fault

    setup = {"project": str(project), "expose": ("Research.Problems",)}
    assert lab.run(server, name="exposed", setup=setup).outcome == "proved"
    assert harness.audit_campaign("exposed", recheck=True, project=project, results=lab.results)[
        "ok"
    ]


@pytest.mark.parametrize("key", ["is_score", "models", "unconfirmed_usd"])
def test_a_report_with_a_figure_left_out_is_a_fault(bundle, tmp_path, key):
    members = Forgery(bundle).members
    report = json.loads(members["report.json"])
    del (report if key in report else report["models"][0])[key]
    with zipfile.ZipFile(tmp_path / "short.zip", "w") as short:
        for name, content in (members | {"report.json": json.dumps(report)}).items():
            short.writestr(name, content)
    (fault,) = harness.audit_campaign(tmp_path / "short.zip")["faults"]
    assert "the report in the bundle is not what its events give" in fault


@pytest.mark.parametrize("member", ["events.jsonl", "report.json"])
def test_a_small_bundle_that_unpacks_to_gigabytes_is_refused_unread(bundle, tmp_path, member):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        for name, content in Forgery(bundle).members.items():
            bomb.writestr(name, b"\n" * 2**27 + content if name == member else content)
    with pytest.raises(harness.BadInput, match=f"{member} unpacks from .* and the limit is 128 MB"):
        Bundle(tmp_path / "bomb.zip")
