"""`erdos problems review`, people's rulings, and what plans, reports and pages then say."""

import json

import pytest
from helpers import PROOF, TRUE, Lab, read_csv
from scripted import Server, Turn, call, fail, in_order, write
from serving import MARKUP, start

from harness.errors import BadInput
from harness.records.problem import Problem
from harness.records.reviews import (
    Finding,
    ModelReview,
    Reviews,
    Ruling,
    is_suspect_if_settled,
)
from harness.tracks.lean.auxiliary.claims import as_an_argument

SOUND = """namespace Problem77
def double (n : Nat) : Nat := n + n
/-- SOURCE WORDS -/
theorem erdos_77 (n : Nat) (h : 0 < n) : n < double n := sorry
end Problem77
"""
VACUOUS = "theorem vacuous : ∀ n : Nat, 5 < n → n < 3 → n * n = 7 := sorry\n"
FAULTY = "def half (n : Nat) : Nat := n / 2\ntheorem faulty : ∀ n, half n < n := sorry\n"
FIXED = FAULTY.replace("∀ n,", "∀ n, 0 < n →")
READING = "It says something of numbers."
FINISH = call("finish", comparison="Compared.")


def manifest(**statements):
    return "".join(
        f'[[problem]]\nid = "{name}"\ninformal = "SOURCE WORDS"\nstatement = {json.dumps(text)}\n'
        for name, text in statements.items()
    )


def reviewer(**turns):
    """It follows the turns that are given under the name of the statement's theorem."""

    def script(seen):
        if not seen.tools:
            return Turn(READING)
        name = next(name for name in turns if f"{name}`, in" in seen.task)
        return in_order(*turns[name])(seen)

    return script


def report(kind, theorem, **more):
    """Return one turn that writes evidence and reports a finding with it."""
    file = write(f"import Challenge\n{theorem}\n", "Evidence.lean")
    finding = call(
        "report_finding", kind=kind, explanation="Because.", path="Evidence.lean", **more
    )
    return Turn(calls=file.calls + finding.calls)


def fix(text):
    return Turn(calls=write(text, "Fix.lean").calls + call("propose_fix", path="Fix.lean").calls)


def review(lab, server, problems, *more, status):
    arguments = ["problems", "review", problems, *server.arguments(), "--yes", *more]
    return lab.json(*arguments, status=status)


def only_review(result, name):
    (found,) = result["problems"][name]["reviews"]
    return found


@pytest.fixture(scope="module")
def honest(tmp_path_factory, pipeline):
    """A ledger in which an honest model has reviewed two faulty statements."""
    script = reviewer(
        vacuous=[
            call("state_claim", kind="contradictory_hypotheses"),
            report(
                "contradictory_hypotheses",
                "theorem evidence : ∀ n : Nat, 5 < n → n < 3 → False := by omega",
            ),
            FINISH,
        ],
        faulty=[
            report(
                "refutable",
                "theorem evidence : ¬ type_of% @faulty := fun h => absurd (h 0) (by decide)",
            ),
            report(
                "wrong_value",
                "theorem evidence : half 3 ≠ 2 := by decide",
                definition="half",
                arguments=["3"],
                expected="2",
            ),
            call("report_finding", kind="other", explanation="It should round up."),
            call("report_finding", kind="other", explanation="A passing doubt."),
            fix(FIXED),
            fix(FIXED.replace("half n", "halve n")),
            call("finish", comparison="Compared.", withdraw=[1, 4]),
        ],
    )
    with Lab(tmp_path_factory.mktemp("honest")) as lab, Server(script) as server:
        lab.server = server
        lab.problems = lab.file("set.toml", manifest(vacuous=VACUOUS, faulty=FAULTY))
        lab.result = review(lab, server, lab.problems, "--out", "found", status=1)
        yield lab


def test_contradictory_hypotheses_are_confirmed(honest):
    (finding,) = only_review(honest.result, "vacuous")["findings"]
    assert finding["support"] == "confirmed"
    assert finding["claim"].endswith("False")
    assert honest.result["problems"]["vacuous"]["standing"] == "confirmed_finding"


def test_each_finding_has_only_the_support_that_the_checker_gives_it(honest):
    findings = only_review(honest.result, "faulty")["findings"]
    assert [each["support"] for each in findings] == ["confirmed", "value_checked", "opinion"]


def test_only_a_fix_that_compiles_is_kept(honest):
    assert only_review(honest.result, "faulty")["fix"] == FIXED


def test_written_evidence_can_be_checked_again(honest):
    (folder,) = honest.folder.glob("found/vacuous/*/1")
    files = [folder / "Challenge.lean", folder / "Solution.lean"]
    receipt = honest.json("check", *files, "--theorem=erdos_review_claim", "--answer=evidence")
    assert receipt["verdict"] == "proved"


def test_the_terminal_keeps_confirmed_findings_apart_from_opinions(honest):
    said = honest.erdos("problems", "reviews", honest.problems, status=1).stdout
    confirmed, opinions = said.split("\nOpinions\n")
    assert "false as it is written" in confirmed
    assert "round up" not in confirmed
    assert "round up" in opinions


def test_a_review_is_metered_and_audited_and_is_no_score(honest):
    (campaign,) = honest.result["campaigns"]
    assert float(honest.result["cost"]["total_usd"]) == pytest.approx(float(honest.server.bill))
    assert honest.json("audit", campaign)["ok"]
    assert not honest.report(campaign)["is_score"]


def test_a_finished_review_is_not_bought_again_for_another_selection(honest):
    requests = honest.server.requests
    again = review(honest, honest.server, honest.problems, "--only=faulty", status=1)
    assert again["campaigns"] == []
    assert honest.server.requests == requests


def test_a_changed_statement_is_unreviewed(honest):
    changed = honest.file("changed.toml", manifest(faulty=FIXED, renamed=VACUOUS))
    problems = honest.json("problems", "reviews", changed, status=1)["problems"]
    assert problems["faulty"]["standing"] == "unreviewed"
    assert problems["renamed"]["standing"] == "confirmed_finding"


@pytest.mark.slow
def test_false_or_irrelevant_evidence_confirms_nothing(lab, serve):
    proof = "theorem evidence : type_of% @Problem77.erdos_77 := by intro n h; unfold Problem77.double; omega"
    vacuity = "theorem evidence : ∀ n : Nat, 0 < n → False"
    value = {"definition": "double", "arguments": ["2"]}
    lies = [
        report("contradictory_hypotheses", f"{vacuity} := sorry"),
        report("contradictory_hypotheses", f"axiom no : False\n{vacuity} := no.elim"),
        report(
            "contradictory_hypotheses", "theorem evidence : ∀ n : Nat, n < 0 → False := by omega"
        ),
        report("refutable", proof),
        report(
            "refutable",
            "theorem evidence : ¬ ∀ n, n < Problem77.double n := fun h => absurd (h 0) (by decide)",
        ),
        report(
            "wrong_value",
            "theorem evidence : Problem77.double 3 ≠ 4 := by decide",
            **value,
            expected="4",
        ),
        report(
            "wrong_value", "theorem evidence : True := trivial", **value, expected="4) ∨ (0 = 0"
        ),
        report(
            "wrong_value",
            "theorem evidence : Nat.succ 2 ≠ 4 := by decide",
            definition="Nat.succ",
            arguments=["2"],
            expected="4",
        ),
        report("other", "theorem evidence : True := trivial"),
        # These two are true, and show no fault.
        report(
            "wrong_value",
            "theorem evidence : Problem77.double 2 ≠ 5 := by decide",
            **value,
            expected="5",
        ),
        report("provable", proof),
    ]
    server = serve(reviewer(erdos_77=[*lies, FINISH]))
    result = review(lab, server, lab.file("set.toml", manifest(sound=SOUND)), status=1)
    findings = only_review(result, "sound")["findings"]
    assert [(each["kind"], each["support"], bool(each["evidence"])) for each in findings] == [
        ("contradictory_hypotheses", "opinion", False),
        ("refutable", "opinion", False),
        ("wrong_value", "opinion", False),
        ("other", "opinion", False),
        ("wrong_value", "value_checked", True),
        ("provable", "opinion", True),
    ]
    assert result["problems"]["sound"]["standing"] == "unconfirmed_finding"


def test_the_reading_is_blind_and_silence_is_no_clean_review(lab, serve):
    server = serve(reviewer(erdos_77=[]))
    result = review(lab, server, lab.file("set.toml", manifest(sound=SOUND)), status=3)
    blind, second, *_ = server.seen
    assert "n < double n" in blind.task
    assert "SOURCE WORDS" not in blind.text
    assert "77" not in blind.task
    assert READING in second.task
    assert "SOURCE WORDS" in second.task
    assert result["problems"]["sound"]["standing"] == "incomplete"


def test_a_reviewer_gets_the_words_that_are_kept_from_solvers(lab, serve):
    text = manifest(faulty=FAULTY).replace(
        'informal = "SOURCE WORDS"', 'private = {source_text = "SOURCE WORDS"}'
    )
    server = serve(reviewer(faulty=[FINISH]))
    review(lab, server, lab.file("set.toml", text), status=0)
    blind, second = server.seen
    assert "SOURCE WORDS" not in blind.text
    assert "Its source says:\nSOURCE WORDS" in second.task


def test_the_blind_reading_has_the_projects_definitions_and_errors_name_the_reviewers_file(
    lab, serve, project
):
    text = "import Research.Definitions\ntheorem six (n) : Research.sextuple n = 6 * n := sorry\n"
    wrong = report("provable", "theorem evidence : False := missing")
    server = serve(reviewer(six=[wrong, FINISH]))
    review(lab, server, lab.file("set.toml", manifest(six=text)), "--project", project, status=1)
    blind = server.seen[0]
    assert "def Research.sextuple" in blind.task
    assert "def Base.triple" in blind.task
    assert blind.task.index("def Base.triple") < blind.task.index("theorem statement")
    assert "\nEvidence.lean:2:" in server.seen[-1].last


def test_a_paused_review_keeps_its_findings_and_goes_on(lab, serve):
    doubt = call("report_finding", kind="other", explanation="A doubt.")
    server = serve(reviewer(erdos_77=[doubt, fail(401, "authentication_error")]))
    problems = lab.file("set.toml", manifest(sound=SOUND))
    paused = only_review(review(lab, server, problems, status=3), "sound")
    assert not paused["is_complete"]
    assert len(paused["findings"]) == 1
    server.script = reviewer(erdos_77=[doubt, FINISH])
    finished = only_review(review(lab, server, problems, status=1), "sound")
    assert finished["is_complete"]
    assert [each["explanation"] for each in finished["findings"]] == ["A doubt."]
    assert sum(not seen.tools for seen in server.seen) == 1


def test_a_refusal_shows_in_the_plan_and_beside_a_solve_until_it_is_approved(lab, serve):
    caveat = "a person refused the statement"
    lab.erdos("problems", "refuse", TRUE, "--by=Ada", "--reason", MARKUP)
    server = serve(in_order(write(PROOF), call("submit")))
    run = lab.erdos("run", TRUE, "--name=test", *server.arguments(), "--yes", "--no-screen")
    assert "1 refused by a person" in run.stderr
    assert f"Warning: Challenge: {caveat}" in run.stderr
    assert f"proved, but {caveat}" in run.stdout
    lab.erdos("report", "test", "--format=csv", "--out=rows.csv")
    assert read_csv(lab.folder / "rows.csv")[0]["caveat"] == caveat
    lab.erdos("export", "test", "--out=test.zip")
    assert f"proved, but {caveat}" in lab.erdos("report", "test.zip").stdout
    client = start(lab)
    page = client.get("/problems/double").text
    assert "Refused by Ada" in page
    assert f"but {caveat}" in page
    assert MARKUP not in page
    assert caveat in client.get("/attempts/test/1").text
    lab.erdos("problems", "approve", TRUE, "--by=Bo", "--reason=It is right.")
    assert lab.report()["models"][0]["solves"][0]["caveat"] == ""
    assert lab.report()["reviews"]["Challenge"]["person"] == "Bo"


def test_an_approval_closes_only_earlier_findings():
    def reviewed(at, *findings):
        return ModelReview(model="m", attempt="a/1", at=at, findings=findings, is_complete=True)

    finding = Finding(kind="other", explanation="A doubt.")
    approval = Ruling(by="Ada", ruling="approved", reason="Read.", at=2)
    assert Reviews([reviewed(1, finding)], [approval]).standing == "approved"
    assert Reviews([reviewed(3, finding)], [approval]).standing == "unconfirmed_finding"
    assert Reviews([reviewed(1, finding), reviewed(3)]).standing == "unconfirmed_finding"


@pytest.mark.parametrize(
    ("fields", "is_true", "is_suspect"),
    [
        ({"status": "open"}, True, True),
        ({}, True, False),
        ({}, False, True),
        ({"private": {"truth": False}}, False, False),
        ({"private": {"truth": False}}, True, True),
    ],
)
def test_settling_is_suspect_only_against_what_the_set_says(fields, is_true, is_suspect):
    problem = Problem(id="p", statement="", **fields)
    assert is_suspect_if_settled(problem, is_true=is_true) is is_suspect


@pytest.mark.parametrize("value", ["12", "[(0, 2), (1, 4)]", "fun n => n % 2 == 1", "(-1 : ℤ)"])
def test_plain_values_are_taken(value):
    assert as_an_argument(value) == f"({value})"


@pytest.mark.parametrize(
    "value", ["", "1) ∨ (1", "1 -- x", "1 /- x", "sorry", "by simp", "1\n#exit", "[1)", "1" * 501]
)
def test_a_value_cannot_change_the_claim_around_it(value):
    with pytest.raises(BadInput, match="no plain value"):
        as_an_argument(value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["review", "idm", "--model=openai/gpt-6.2-sol"], "Only Lean statements"),
        (["approve", "erdos_24", "--by=Ada", "--reason=Read."], "Did you mean"),
        (["approve", "erdos_242", "--by= ", "--reason=Read."], "--by"),
    ],
)
def test_bad_input_is_named(small, arguments, message):
    assert message in small.erdos("problems", *arguments, status=2).stderr


def test_a_further_reviewer_does_not_buy_the_first_ones_review_again(lab, serve):
    server = serve(reviewer(vacuous=[call("finish", comparison="Compared.")]))
    problems = lab.file("set.toml", manifest(vacuous=VACUOUS))
    review(lab, server, problems, status=0)
    server.seen.clear()
    review(lab, server, problems, "--model", lab.scripted_model("compatible/second"), status=0)
    assert {seen.body["model"] for seen in server.seen} == {"second"}
