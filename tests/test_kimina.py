"""Kimina's own client checks snippets with our server, and takes for valid only what the verifier accepted."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from helpers import Lab, wait_until
from kimina import Infotree, KiminaClient, Snippet, VerifyResponse, parse_client_response
from serving import TOKEN, start

from harness.lean.checker.parents import Parents
from harness.lean.checker.snippets import check_snippet
from harness.lean.source.claims import Claims

BEARER = {"Authorization": f"Bearer {TOKEN}"}
GOOD = "theorem foo (n : Nat) : n + 0 = n := by\n  omega\n"
ENDLESS = "theorem foo : True := by\n  sleep 600000\n  trivial\n"
OPEN = "theorem foo : 1 = 2 := by\n  sorry\n"
META = "import Lean\nopen Lean Elab Tactic\n"
REPLACES_THE_THEOREM = """
run_cmd do
  setEnv (← importModules #[{ module := `Lean }] {})
  Command.liftCoreM <| addDecl <| .thmDecl
    { name := `foo, levelParams := [], type := mkConst ``True, value := mkConst ``True.intro }
"""

VALID = {
    "one theorem": GOOD,
    "lemmas and definitions": """
namespace A
structure Point where
  x : Nat
  deriving Repr, DecidableEq
def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2
local notation "δ" => double
/-- A lemma. -/
@[simp] private theorem double_eq₁ : ∀ n, δ n = 2 * n
  | 0 => rfl
  | n + 1 => by obtain h := double_eq₁ n; simp only [double]; omega
theorem both : True ∧ True where
  left := trivial
  right := trivial
open Nat in
theorem foo : δ 2 = 4 := by
  -- This uses the lemma above.
  open Nat in simp
end A
#print axioms A.foo
""",
    "examples and instances": "example : 1 = 1 := rfl\nexample := 5\ninstance : Inhabited Nat := ⟨1⟩\n",
    "an example with variables": "variable (p : Prop) (h : p)\nexample : p := h\n",
    "a statement that needs a proof": GOOD
    + "def x : Fin 1 := ⟨0, by have := foo 0; omega⟩\n#guard x == 0\n",
}
WRONG = {
    "a false theorem": ("theorem foo : 1 = 2 := by decide", "is false"),
    "a wrong statement": ("theorem foo : nonsense := trivial", "nonsense"),
    "compiled evaluation": ("theorem foo : 1 < 2 := by native_decide", "compiled evaluation"),
    "in an unused lemma": ("theorem a : 1 < 2 := by native_decide\n" + GOOD, "compiled evaluation"),
    "in an example": (GOOD + "example : 1 < 2 := by native_decide", "compiled evaluation"),
    "in a definition": (GOOD + "def a : 1 < 2 := by native_decide", "compiled evaluation"),
    "an axiom": ("axiom a : False\ntheorem foo : 1 = 2 := a.elim", "`axiom`"),
    "an axiom that a tactic adds": (
        META
        + """theorem foo : False := by
  run_tac do
    addDecl <| .axiomDecl { name := `foo.a, levelParams := [], type := mkConst ``False, isUnsafe := false }
    (← getMainGoal).assign (mkConst `foo.a)
""",
        "foo.a, which is not permitted",
    ),
    "a skipped kernel": (
        META
        + """set_option debug.skipKernelTC true in
theorem foo : False := by
  run_tac (← getMainGoal).assign (mkConst ``True.intro)
""",
        "kernel did not accept",
    ),
    "an early exit": (GOOD + "#exit\ntheorem bar : False := nonsense", "`#exit`"),
    "an exit in a seeming comment": (GOOD + '  <;> exact s!"{"/-"}"\n#exit -/', "`#exit`"),
    "a theorem that is replaced": (META + OPEN + REPLACES_THE_THEOREM, "another statement"),
    "a macro over a theorem": (
        "macro_rules | `(1 = 2) => `(True)\ntheorem foo : 1 = 2 := trivial",
        "`macro_rules`",
    ),
    "a theorem that is only quoted": (
        GOOD + "def a : Lean.MacroM Lean.Command := `(theorem bar : False := sorry)",
        "a theorem bar",
    ),
    "nothing": ("-- theorem foo : False := nonsense\n#check Nat", "declares nothing"),
}
UNFINISHED = {
    "a theorem": OPEN,
    "an unused lemma": GOOD + "theorem bar : False := by admit",
    "a definition": "def a : Nat := sorry\ntheorem foo : a = a := rfl",
    "an instance": GOOD + "instance : Inhabited Empty := sorry",
    "beside its disproof": OPEN + "theorem foo.disproof : ¬ 1 = 2 := by decide",
    "right after a number": "theorem foo : 10 = 10 := Eq.refl 0xAtheorem bar : False := sorry",
    "with its error hidden": "#guard_msgs (drop all) in\ntheorem foo : False := nonsense",
    "in a seeming comment": GOOD + '  <;> exact s!"{"/-"}"\ntheorem bar : False := sorry -- -/',
}


@pytest.fixture(scope="module")
def site(tmp_path_factory, pipeline):
    with Lab(tmp_path_factory.mktemp("kimina")) as lab:
        yield start(lab, "--allow-statements", "--max-rate=1000", "--token", TOKEN)


def client_of(site, key=TOKEN):
    """The address is always given, since the client has a default and reads the environment."""
    return KiminaClient(api_url=str(site.base_url), api_key=key, n_retries=1)


def check(site, code, timeout=600, **options):
    (result,) = client_of(site).check(code, timeout, show_progress=False, **options).results
    return result


def verify(site, code, **options):
    body = {"codes": [{"custom_id": 7, "proof": code}], **options}
    answer = site.post("/verify", json=body, headers=BEARER).json()
    (result,) = VerifyResponse.model_validate(answer).results
    return result


@pytest.mark.parametrize("name", VALID)
def test_an_honest_snippet_is_valid(site, name):
    result = check(site, VALID[name])
    assert result.analyze().status == "valid", result


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_snippet_or_a_cheat_is_an_error(site, name):
    code, cause = WRONG[name]
    result = check(site, code)
    assert result.analyze().status == "lean_error", result
    assert cause in result.response["messages"][0]["data"]


@pytest.mark.parametrize("name", UNFINISHED)
def test_a_sorry_anywhere_is_reported(site, name):
    result = check(site, UNFINISHED[name])
    assert result.analyze().status == "sorry", result


def test_a_forged_answer_is_not_believed(site):
    forgery = """theorem foo : False := by
  run_tac do
    IO.println "{\\"env\\": 0}"
    (← IO.getStdout).flush
    discard (IO.Process.exit 0 : IO Unit)
"""
    result = check(site, META + forgery)
    assert result.analyze().status == "lean_error", result


def test_a_snippet_can_change_what_its_own_words_mean(site):
    """This is the limit that the docs name. Only a separate statement prevents it."""
    code = "instance : Add Nat := ⟨fun _ _ => 3⟩\ntheorem foo : 1 + 1 = 3 := rfl"
    assert check(site, code).analyze().status == "valid"


def test_an_error_is_placed_in_the_snippet(site):
    result = check(site, GOOD + "example : False := nonsense\n")
    assert result.response["messages"][0]["pos"] == {"line": 3, "column": 19}


@pytest.mark.parametrize("code", [ENDLESS, ENDLESS.replace("theorem", "def")])
def test_a_timeout_is_no_wrong_proof(site, code):
    assert check(site, code, timeout=1).analyze().status == "timeout_error"


def test_a_missing_library_is_no_wrong_proof(site):
    result = check(site, "import Mathlib\n" + GOOD)
    assert result.analyze().status == "server_error"
    assert "imports Mathlib, which is not in the environment" in result.error


def test_a_request_for_info_trees_says_that_there_are_none(site):
    assert "no info trees" in check(site, GOOD, infotree=Infotree.original).error


def test_the_clients_five_requests_at_once_are_all_answered(site):
    snippets = [Snippet(id=str(n), code=[GOOD, OPEN][n % 2]) for n in range(6)]
    results = client_of(site).check(snippets, 600, batch_size=1, show_progress=False).results
    statuses = {each.id: each.analyze().status for each in results}
    assert statuses == {str(n): ["valid", "sorry"][n % 2] for n in range(6)}


@pytest.mark.parametrize(
    ("code", "timeout", "is_proved", "is_stated"),
    [
        (GOOD, 600, True, True),
        (OPEN, 600, False, True),
        (WRONG["compiled evaluation"][0], 600, False, False),
        (ENDLESS, 1, False, False),
    ],
    ids=["valid", "sorry", "cheat", "timeout"],
)
def test_the_older_route_suits_the_older_reward_code(site, code, timeout, is_proved, is_stated):
    result = verify(site, code, timeout=timeout)
    parsed = parse_client_response(result)
    assert result["custom_id"] == "7"
    assert parsed["is_valid_no_sorry"] is is_proved
    assert parsed["is_valid_with_sorry"] is is_stated


def test_the_token_is_the_clients_key(site):
    assert client_of(site).health() == {"status": "ok"}
    (result,) = client_of(site, "a-wrong-key").check(GOOD, show_progress=False).results
    assert result.analyze().status == "server_error"
    assert site.post("/verify", json={"codes": []}).status_code == 401


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/check", {"snippets": []}, 422, "`snippets`"),
        ("/api/check", {"snippets": [{"id": "a", "code": ""}] * 2}, 422, "`id` of its own"),
        ("/verify", {"codes": [{"custom_id": 1}]}, 422, "a `proof` or a `code`"),
        ("/verify", {"codes": [{"custom_id": 1, "code": ""}] * 101}, 413, "at most 100"),
    ],
)
def test_a_bad_request_is_told_why(site, path, body, status, cause):
    response = site.post(path, json=body, headers=BEARER)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_snippets_are_taken_only_where_statements_are(lab):
    body = {"snippets": [{"id": "a", "code": GOOD}]}
    assert start(lab).post("/api/check", json=body).status_code == 403


def test_a_snippet_sees_only_the_servers_view(lab, project):
    site = start(lab, "--allow-statements", "--project", project, "--expose=Research.Definitions")
    assert check(site, f"import Research.Definitions\n{GOOD}").analyze().status == "valid"
    hidden = check(site, f"import Research.Problems.Solved\n{GOOD}").error
    missing = check(site, f"import Research.Problems.Absent\n{GOOD}").error
    assert "not in the environment" in hidden
    assert "--expose" in hidden
    assert hidden.replace("Solved", "Absent") == missing


def test_a_full_queue_refuses_until_a_client_leaves(lab):
    site = start(lab, "--allow-statements", "--max-queue=1", "--max-rate=100000")

    def status_of_an_empty_request():
        return site.post("/verify", json={"codes": []}).status_code

    with ThreadPoolExecutor() as threads:
        body = {"codes": [{"custom_id": 1, "code": ENDLESS}], "timeout": 600}

        def wait_and_leave():
            with pytest.raises(httpx2.ReadTimeout):
                while True:  # The other request may hold the one place for a moment.
                    site.post("/verify", json=body, timeout=3)

        leaving = threads.submit(wait_and_leave)
        wait_until(lambda: status_of_an_empty_request() == 429)
        leaving.result()
    wait_until(lambda: status_of_an_empty_request() == 200)


def test_samples_of_one_theorem_share_a_statement_without_their_proofs():
    other = "theorem foo (n : Nat) : n + 0 = n := by\n  -- By a lemma.\n  simp\n#print axioms foo"
    assert Claims.of(GOOD).stated == "theorem foo (n : Nat) : n + 0 = n := sorry\n"
    assert Claims.of(other).stated == Claims.of(GOOD).stated


def test_a_further_sample_takes_one_forked_compile_and_one_forked_verify(
    checker, loop, monkeypatch
):
    def prove(name, proof):
        text = f"theorem {name} : 2 + 2 = 4 := {proof}"
        return loop.run(check_snippet(checker, text, seconds=600))

    for number in range(4):  # The header becomes warm.
        prove(f"warming{number}", "rfl")
    prove("sampled", "rfl")
    results = []
    run = Parents.run

    async def recording(*arguments):
        results.append(await run(*arguments))
        return results[-1]

    monkeypatch.setattr(Parents, "run", recording)
    assert prove("sampled", "by decide").verdict == "proved"
    assert [result.ok for result in results] == [True, True]
