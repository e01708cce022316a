"""Nothing hidden can be recovered from a bundle: not from its texts, its hashes, its messages or its file names."""

import json
import re
import shutil
import zipfile
from dataclasses import replace

import pytest
import records
from helpers import PROOF, ROOT, TRUE
from scripted import Turn, bash, call, fail, in_order, one_by_one, write

import harness
from harness.audit.bundle import Bundle
from harness.audit.campaign import audit
from harness.files import digest
from harness.problems.sets import load_set
from harness.providers.spec import in_modes
from harness.records.problem import Problem, ProblemSet
from harness.records.secrecy import is_hidden_split, publishable_members
from harness.web.public_view import Reader

ANSWER = "48213"


def question(lab, split):
    entry = f'id = "q"\nsplit = "{split}"\nstatement = "What is SECRET?"\n'
    key = f'{{ verification = "numeric_exact", answer = "{ANSWER}" }}'
    return lab.file("q.toml", f'track = "asymob"\n[[problem]]\n{entry}private = {key}')


def exported(lab, *flags):
    """All of a bundle's bytes. It must pass its audit."""
    assert "Warning" not in lab.erdos("export", "test", "--out=b.zip", *flags).stderr
    found = harness.audit_campaign(lab.folder / "b.zip", seal=lab.report()["seal"])
    assert found["faults"] == []
    assert found["report"]["models"] == json.loads(json.dumps(lab.report()["models"]))
    with zipfile.ZipFile(lab.folder / "b.zip") as bundle:
        return " ".join(bundle.namelist()).encode() + b"".join(map(bundle.read, bundle.namelist()))


def hashes_that_confirm_a_guess(lab, problems):
    """What someone who guessed right could work out: the hash of each blob, and of the set's parts."""
    found = load_set(str(problems))
    (problem,) = load_set(str(problems)).problems
    contents = lab.ledger.blobs(
        key for event in lab.events() for key in event.blobs.values()
    ).values()
    fields = [
        value
        for event in lab.events()
        for name, value in event.data.items()
        if name in ("prompt_hash", "submission")
    ]
    of_the_set = [found.digest, found.members["private"], digest({"q": problem.private})]
    if problem.split != "main":
        of_the_set += [problem.digest, digest([problem.public()])]
    return {*map(digest, contents), *fields, *of_the_set}


@pytest.mark.parametrize(
    ("split", "flags"),
    [
        ("hidden", ["--transcripts"]),
        ("private", ["--transcripts"]),
        ("main", ["--no-transcripts"]),
        ("main", []),
    ],
)
def test_an_answer_cannot_be_guessed_from_a_bundle(lab, serve, split, flags):
    steps = [bash(f"echo {ANSWER} > {ANSWER}.txt; ln -s {ANSWER} link"), call(f"tool_{ANSWER}")]
    echo = fail(401, message=f"Cannot take: {ANSWER}")
    server = serve(
        one_by_one(*steps, echo, bash("cat *.txt"), Turn(f"The final answer is: {ANSWER}"))
    )
    plan = lab.plan(server, question(lab, split))
    lab.run_plan(replace(plan, models=in_modes(plan.models, ["code"])))
    assert lab.resume().outcome == "correct"
    assert server.seen[-1].last == ANSWER
    assert f"Cannot take: {ANSWER}" in lab.erdos("show", "test/1").stdout
    assert harness.audit_campaign("test", recheck=True, results=lab.results)["faults"] == []

    content = exported(lab, *flags)
    assert not re.search(rb"(?<![0-9a-f.])" + ANSWER.encode() + rb"(?![0-9a-f])", content)
    assert (b"SECRET" in content) == (split == "main")
    secret = hashes_that_confirm_a_guess(lab, lab.folder / "q.toml")
    assert digest(ANSWER.encode()) in secret
    assert [each for each in secret if each.encode() in content] == []


def test_transcripts_of_a_public_question_are_plain_files_whose_salts_are_checked(lab, serve):
    lab.run(serve(in_order(Turn(f"The final answer is: {ANSWER}"))), question(lab, "main"))
    exported(lab, "--transcripts")
    key = lab.events("marked")[0].blobs["answer"]
    with (
        zipfile.ZipFile(lab.folder / "b.zip") as bundle,
        zipfile.ZipFile(lab.folder / "c.zip", "w") as changed,
    ):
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
    assert [
        each for each in hashes_that_confirm_a_guess(lab, problems) if each.encode() in content
    ] == []
    counts = [
        harness.audit_campaign(n, recheck=True, results=lab.results)
        for n in ("test", lab.folder / "b.zip")
    ]
    assert [(each["ok"], *each["rechecked"].values()) for each in counts] == [
        (True, 1, 1, 0),
        (True, 1, 0, 1),
    ]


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
    problems = ProblemSet(
        "set", tuple(Problem(id=f"p{n}", statement="?", private=p) for n, p in enumerate(private))
    )
    assert (digest(publishable_members(problems)) == problems.digest) is is_shown


def test_an_older_campaign_that_has_secrets_is_exported_only_on_request(small):
    (small.folder / "results").mkdir()
    shutil.copy(ROOT / "tests/stored/0.1/ledger.sqlite", small.results)
    assert "cannot be protected" in small.erdos("export", "idm", "--out=idm.zip", status=2).stderr
    assert not (small.folder / "idm.zip").exists()
    small.erdos("export", "idm", "--out=idm.zip", "--reveal-secrets")
    assert harness.audit_campaign(small.folder / "idm.zip")["faults"] == []
    small.erdos("export", "lean", "--out=lean.zip")


def test_by_default_a_bundle_withholds_just_the_transcripts_on_stored_answers_and_says_so(small):
    problems = records.problem_set("ab", private={"a": {"answer": ANSWER}})
    records.campaign(small.ledger, "test", problems, lambda _: ("proved", 1))
    said = small.erdos("export", "test", "--out=b.zip").stderr
    assert "The transcripts of 1 attempt are withheld" in said
    assert "The proofs of 1 attempt state their answers" in said
    bundle = Bundle(small.folder / "b.zip")
    assert "The transcripts of 1 attempt are withheld" in bundle.notes()[0]
    assert audit(bundle).faults == []
    first, second = (
        small.events("settled", attempt=f"test/{number}")[0].body.reply for number in (1, 2)
    )
    assert bundle.blob(first) is None
    assert b"Reply to test/2" in bundle.blob(second)

    with (
        zipfile.ZipFile(small.folder / "b.zip") as whole,
        zipfile.ZipFile(small.folder / "c.zip", "w") as cut,
    ):
        for name in set(whole.namelist()) - {f"blobs/{second}"}:
            cut.writestr(name, whole.read(name))
    assert "the blob 'reply'" in audit(Bundle(small.folder / "c.zip")).faults[0]


def test_no_transcripts_is_refused_for_a_format_that_would_hold_them_anyway(small):
    records.campaign(small.ledger, "test", records.problem_set("a"))
    refused = small.erdos(
        "export", "test", "--format=inspect", "--out=logs", "--no-transcripts", status=2
    )
    assert "only for a bundle" in refused.stderr


def test_a_flag_gives_no_stored_answer_away(lab, serve):
    problems = lab.file(
        "set.toml", f'[[problem]]\nid = "q"\nfile = "{TRUE}"\nprivate = {{ answer = "SECRET" }}'
    )
    lab.run(serve(in_order(call("flag_statement", reason="It fails for SECRET."))), problems)
    assert lab.report()["flags"][0]["message"].endswith("see its transcript.")
    assert b"SECRET" not in exported(lab)


@pytest.mark.parametrize(
    "name",
    [
        "Hidden",
        "hidden.",
        "hiden",
        "hide",
        "private",
        "privateTest",
        "test_private",
        "held-out",
        "Secret",
    ],
)
def test_a_split_whose_name_says_so_is_secret(name):
    assert is_hidden_split(name)


@pytest.mark.parametrize(
    "name", ["main", "test", "valid", "public", "primes", "derivative", "discrete", "wide", ""]
)
def test_any_other_split_is_public(name):
    assert not is_hidden_split(name)


def test_a_private_split_is_left_out_of_a_sets_public_part(small):
    small.erdos("problems", "export", question(small, "private"), "--out=public")
    assert not any(b"SECRET" in file.read_bytes() for file in (small.folder / "public").iterdir())


def test_a_private_split_that_was_registered_as_public_resumes_and_is_audited_but_not_shown(
    lab, serve, monkeypatch
):
    server = serve(one_by_one(fail(401), Turn(f"The final answer is: {ANSWER}")))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(
            "harness.records.secrecy.is_hidden_split", lambda name: name == "hidden"
        )
        lab.run(server, question(lab, "private"))
    assert "q" in lab.ledger.registration("test").public_problems
    assert lab.resume().outcome == "correct"
    assert harness.audit_campaign("test", recheck=True, results=lab.results)["faults"] == []
    assert Reader(lab.ledger).status("test")["attempts"][0]["problem"] == "hidden 1"
    lab.erdos("export", "test", "--format=inspect", "--out=logs")
    assert "SECRET" not in next((lab.folder / "logs").iterdir()).read_text()
    assert "the split 'private'" in lab.erdos("export", "test", "--out=b.zip", status=2).stderr
    assert b"SECRET" in exported(lab, "--reveal-secrets")
