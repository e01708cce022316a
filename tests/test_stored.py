"""What a release stored opens whole in every later one. The files in stored/ never change; a new format adds a folder.

They were made against the scripted server, so every response and grade in them is made up.
"""

import json
import shutil

import pytest
from helpers import ROOT

import harness
from harness.problems.sets import load_set

STORED = ROOT / "tests/stored"


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda path: path.name)
def release(request):
    return request.param


def within(old, new):
    """A later report may have more keys, and its own sentences and advisories."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {
            k: within(old[k], new.get(k))
            for k in old
            if k not in ("advisories", "flags", "not_a_score")
        }
    if isinstance(old, list) and isinstance(new, list):
        return [within(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.fixture
def reports(lab, release):
    (lab.folder / "results").mkdir()
    shutil.copy(release / "ledger.sqlite", lab.results)
    return json.loads((release / "reports.json").read_text())


def test_the_ledger_gives_the_same_reports_and_passes_the_audit(lab, reports):
    assert [campaign.name for campaign in lab.ledger.campaigns()] == list(reports)
    for name, report in reports.items():
        assert within(report, lab.report(name)) == within(report, report)
        assert (
            harness.audit_campaign(name, seal=report["seal"], results=lab.results)["faults"] == []
        )
    assert "theorem foo.proof" in lab.erdos("show", "lean/1").stdout


def test_the_bundles_pass_the_audit_and_their_proofs_still_check(release, reports):
    names = [file.stem for file in release.glob("*.zip")]
    assert {"lean", "idm"} <= set(names)
    for name in names:
        found = harness.audit_campaign(
            release / f"{name}.zip", seal=reports[name]["seal"], recheck=True
        )
        assert found["faults"] == []
        assert within(reports[name], found["report"]) == within(reports[name], reports[name])


def test_stored_time_stamps_still_verify(lab):
    """Their certificates last 30 days. They must have been valid only at the time of each stamp."""
    release = STORED / "0.3"
    audit = lab.json("audit", release / "stamped.zip", "--root", release / "root.pem")
    assert audit["faults"] == []
    assert audit["report"]["seal_stamp"]


def test_a_stored_ruling_still_stands(lab):
    (lab.folder / "results").mkdir()
    shutil.copy(STORED / "0.3/ledger.sqlite", lab.results)
    assert "1 approved by a person" in lab.erdos("report", "lean").stdout


def test_a_stored_campaign_keeps_its_hidden_date_and_the_reply_that_its_cap_cut_short(lab):
    (lab.folder / "results").mkdir()
    shutil.copy(STORED / "0.3/capped.sqlite", lab.folder / "results/ledger.sqlite")
    lab.erdos("export", "capped", "--out=capped.zip")
    audit = lab.json("audit", "capped.zip")
    assert audit["faults"] == []
    (model,) = audit["report"]["models"]
    assert model["outcomes"] == {"unfinished": 1}
    assert len(model["after_cutoff"]["left_out"]) == 1


def test_a_stored_receipt_passes_its_audit(lab):
    release = STORED / "0.3"
    assert lab.json("audit", release / "receipt.json", "--project", release / "claim")["ok"]


def test_a_set_keeps_its_version():
    reports = json.loads((STORED / "0.1/reports.json").read_text())
    assert load_set(str(STORED / "0.1/set")).digest == reports["idm"]["set"]["hash"]
