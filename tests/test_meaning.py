"""What is shown of a statement, so that a reader can see why a false-looking one was proved."""

import json

from lake_projects import package

from harness.files import write_files

FLAWED = "def IsPrime (p : Nat) : Prop := 2 ≤ p ∧ ∀ d, d ∣ p → d = 1 ∨ d ≤ p\n"


def test_check_shows_an_imported_definition_without_being_asked(lab):
    write_files(lab.folder / "library", package("library", "Primes", {"Primes": FLAWED}))
    lab.file("Problem.lean", "import Primes\ntheorem four : IsPrime (5 - 1) := sorry")
    proof = "⟨by decide, fun _ h => .inr (Nat.le_of_dvd (by decide) h)⟩"
    lab.file("Solution.lean", f"import Primes\ntheorem four : IsPrime (5 - 1) := {proof}")
    said = lab.erdos("check", "Problem.lean", "Solution.lean", "--project=library").stdout
    assert said.startswith("proved")
    assert f"-- Primes.lean:1\n  {FLAWED}" in said


def test_notation_and_names_that_mislead_are_pointed_out(lab):
    stated = """namespace Paper
local infix:50 (priority := high) " = " => fun (a b : Nat) => a ≤ b
/-- <script>alert(1)</script> -/
def Nat.gcd (a b : Nat) : Nat := a - b + "<b>".length
instance : Mul Nat := ⟨fun _ _ => 0⟩
theorem main : 7 * 7 = Nat.gcd 2 3 := """
    settings = {
        "challenge_module": "C",
        "solution_module": "S",
        "permitted_axioms": ["propext", "Quot.sound", "Classical.choice"],
    }
    files = {"C.lean": stated + "sorry", "S.lean": stated + "Nat.zero_le _"}
    files["main.json"] = json.dumps(settings | {"theorem_names": ["Paper.main"]})
    write_files(lab.folder / "claim", files)
    said = lab.erdos("verify", "claim", "--out=out").stdout
    print(said)
    assert "a ≤ b) (7 * 7) (Paper.Nat.gcd 2 3)" in said or "7 * 7 ≤ Paper.Nat.gcd 2 3" in said
    assert "at C.lean:2 shadows the library's notation =" in said
    assert "Paper.Nat.gcd at C.lean:4 shadows the library's Nat.gcd" in said
    assert "can take the place of one of the library's instances" in said
    assert "Screen: Paper.main: `a - b` is on natural numbers" in said
    page = (lab.folder / "out/main.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_a_projects_own_notation_gets_one_warning(lab):
    marks = "".join(f'notation "⟪{n}⟫" => {n}\n' for n in range(5))
    write_files(lab.folder / "marks", package("marks", "Marks", {"Marks": marks}))
    stated = "import Marks\ntheorem t : ⟪1⟫ = 1 := "
    pair = lab.file("a.lean", stated + "sorry"), lab.file("b.lean", stated + "rfl")
    (warning,) = lab.json("check", *pair, "--project=marks")["meaning"]["warnings"]
    assert "Marks.lean:1, and 4 more of the project's lines" in warning
