/- A licence. -/
import FormalConjecturesUtil

/-! # LEAK: this was settled in the negative. -/
namespace Erdos9001

/-- LEAK in a docstring. -/
private def big (n : Nat) : Prop := 10 < n

def Twice (n : Nat) : Prop := big (2 * n) -- LEAK

def LEAK_witness : Nat := 3

local notation "‹‹" n "››" => Twice n

@[category research solved,
formal_proof at "https://example.invalid/LEAK"]
theorem erdos_9001 : answer(False) ↔ ∀ n, ‹‹n›› := by
  refine ⟨False.elim, fun h => absurd (h LEAK_witness) ?_⟩
  simp [Twice, big, LEAK_witness]

@[category research open]
theorem erdos_9001.parts.ii : (∃ n, Twice n) ↔ answer(sorry) := by
  sorry

open Nat in
@[category research solved]
theorem erdos_9001.variants.LEAK_counterexample.{u} (α : Type u) (n : Nat) :
    let m := succ n
    n < m ∧ "a -- b".length = 6 := by
  sorry

@[category test]
theorem LEAK_test : Twice 6 := by simp [Twice, big]

@[category research open]
theorem erdos_9001.variants.value : 2 + 2 = (answer(sorry) : Nat) := by
  sorry

@[category research open]
theorem erdos_9001.variants.condition (n : Nat) : answer(sorry) ↔ Twice n := by
  sorry

@[category research solved]
theorem erdos_9001.variants.formula {α : Type} [Inhabited α] (n : Nat) (hn : 0 < n) :
    ∀ m < n, m ≤ (answer(n - 1) : Nat) := by
  sorry

@[category research solved]
theorem erdos_9001.variants.dependent : ∀ m : Nat, m ≤ (answer(m + 1) : Nat) := by
  sorry

@[category research open]
theorem erdos_9001.variants.open_and_dependent : ∀ m : Nat, m + m = answer(sorry) := by
  sorry

section
variable (k : Nat)

@[category research open]
theorem erdos_9001.variants.under_a_variable : answer(sorry) ↔ Twice k := by
  sorry
end

theorem exists_big : ∃ n, big n := by sorry
noncomputable def chosen : Nat := Classical.choose exists_big

@[category research open]
theorem erdos_9001.variants.hollow : chosen = 11 := by
  sorry

end Erdos9001
