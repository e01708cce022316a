"""Nothing hidden can be recovered from a bundle: not from its texts, its hashes, its messages or its file names."""

import json
import re
import shutil
import zipfile
from dataclasses import replace

import pytest
from helpers import PROOF, ROOT, TRUE
from scripted import Turn, bash, call, fail, in_order, one_by_one, write

import harness
from harness.files import digest
from harness.problems.sets import load_set
from harness.providers.spec import in_modes
from harness.records.problem import Problem, ProblemSet
from harness.records.secrecy import publishable_members

ANSWER = "48213"


def question(lab, split):
    entry = f'id = "q"\nsplit = "{split}"\nstatement = "What is SECRET?"\n'
    key = f'{{ verification = "numeric_exact", answer = "{ANSWER}" }}'
    return lab.file("q.toml", f'track = "asymob"\n[[problem]]\n{entry}private = {key}')


def exported(lab, *flags):
    """All of a bundle's bytes. It must pass its audit."""
    assert "Warning" not in lab.erdos("export", "test", "--out=b.zip", *flags).stderr
    found = harness.audit_campaign(lab.folder / "b.zip", seal=lab.report()["seal"])
    assert (found["faults"], found["report"]["models"]) == ([], json.loads(json.dumps(lab.report()["models"])))
    with zipfile.ZipFile(lab.folder / "b.zip") as bundle:
        return " ".join(bundle.namelist()).encode() + b"".join(map(bundle.read, bundle.namelist()))


def hashes_that_confirm_a_guess(lab, problems):
    """What someone who guessed right could work out: the hash of each blob, and of the set's parts."""
    found, (problem,) = load_set(str(problems)), load_set(str(problems)).problems
    contents = lab.ledger.blobs(key for event in lab.events() for key in event.blobs.values()).values()
    fields = [
        value for event in lab.events() for name, value in event.data.items() if name in ("prompt_hash", "submission")
    ]
    of_the_set = [found.digest, found.members["private"], digest({"q": problem.private})]
    if problem.split == "hidden":
        of_the_set += [problem.digest, digest([problem.public()])]
    return {*map(digest, contents), *fields, *of_the_set}


@pytest.mark.parametrize(("split", "flag"), [("hidden", "--transcripts"), ("main", "--no-transcripts")])
def test_an_answer_cannot_be_guessed_from_a_bundle(lab, serve, split, flag):
    steps = [bash(f"echo {ANSWER} > {ANSWER}.txt; ln -s {ANSWER} link"), call(f"tool_{ANSWER}")]
    echo = fail(401, message=f"Cannot take: {ANSWER}")
    server = serve(one_by_one(*steps, echo, bash("cat *.txt"), Turn(f"The final answer is: {ANSWER}")))
    plan = lab.plan(server, question(lab, split))
    lab.run_plan(replace(plan, models=in_modes(plan.models, ["code"])))
    assert (lab.resume().outcome, server.seen[-1].last) == ("correct", ANSWER)
    assert f"Cannot take: {ANSWER}" in lab.erdos("show", "test/1").stdout
    assert harness.audit_campaign("test", recheck=True, results=lab.results)["faults"] == []

    content = exported(lab, flag)
    assert not re.search(rb"(?<![0-9a-f.])" + ANSWER.encode() + rb"(?![0-9a-f])", content)
    assert (b"SECRET" in content) == (split == "main")
    secret = hashes_that_confirm_a_guess(lab, lab.folder / "q.toml")
    assert digest(ANSWER.encode()) in secret
    assert [each for each in secret if each.encode() in content] == []


def test_transcripts_of_a_public_question_are_plain_files_whose_salts_are_checked(lab, serve):
    lab.run(serve(in_order(Turn(f"The final answer is: {ANSWER}"))), question(lab, "main"))
    exported(lab)
    key = lab.events("marked")[0].blobs["answer"]
    with zipfile.ZipFile(lab.folder / "b.zip") as bundle, zipfile.ZipFile(lab.folder / "c.zip", "w") as changed:
        assert bundle.read(f"blobs/{key}") == ANSWER.encode()
        for name in bundle.namelist():
            changed.writestr(name, b"48214" if name.endswith(key) else bundle.read(name))
    assert "the blob 'answer'" in harness.audit_campaign(lab.folder / "c.zip")["faults"][0]


def test_a_hidden_proof_is_rechecked_in_the_ledger_and_counted_as_withheld_in_a_bundle(lab, serve):
    problems = lab.file("set.toml", f'[[problem]]\nid = "q"\nsplit = "hidden"\nfile = "{TRUE}"')
    lab.run(serve(in_order(write(PROOF, "SECRET.lean"), write(PROOF), call("submit"))), problems)
    lab.erdos("correct", "recheck", "test", "--reason=Again.")
    content = exported(lab)
    assert b"SECRET" not in content
    assert [each for each in hashes_that_confirm_a_guess(lab, problems) if each.encode() in content] == []
    counts = [harness.audit_campaign(n, recheck=True, results=lab.results) for n in ("test", lab.folder / "b.zip")]
    assert [(each["ok"], *each["rechecked"].values()) for each in counts] == [(True, 1, 1, 0), (True, 1, 0, 1)]


def test_campaigns_on_a_hidden_set_still_know_of_each_other(lab, serve):
    server = serve(in_order(Turn("The final answer is: 1")))
    lab.run(server, question(lab, "hidden"))
    lab.run(server, question(lab, "hidden").rename(lab.folder / "renamed.toml"), name="second")
    assert lab.report()["models"][0]["other_campaigns"] == ["second"]


@pytest.mark.parametrize(
    ("private", "is_shown"),
    [
        ([{"answer": digest(n)[:12]} for n in range(40)], True),
        ([{"answer": "yes"}] * 1000, False),
        ([{"notes": {"solution": "It is false."}}], False),
        ([{}] * 3, True),
    ],
)
def test_a_set_shows_its_version_unless_its_private_fields_could_be_guessed(private, is_shown):
    problems = ProblemSet("set", tuple(Problem(id=f"p{n}", statement="?", private=p) for n, p in enumerate(private)))
    assert (digest(publishable_members(problems)) == problems.digest) is is_shown


def test_exporting_an_older_campaign_warns_if_it_has_secrets(lab):
    (lab.folder / "results").mkdir()
    shutil.copy(ROOT / "tests/stored/0.1/ledger.sqlite", lab.results)
    assert "cannot be protected" in lab.erdos("export", "idm", "--out=idm.zip").stderr
    assert "cannot be protected" not in lab.erdos("export", "lean", "--out=lean.zip").stderr
