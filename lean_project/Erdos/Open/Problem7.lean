import Erdos.Prelude

namespace Erdos.Problem7

/-- Every natural number lies in one of the classes, each given as a residue and a modulus, and the moduli are
distinct and above 1. -/
def IsCovering (classes : List (Nat × Nat)) : Prop :=
  (classes.map (·.2)).Nodup ∧ (∀ c ∈ classes, 1 < c.2) ∧ ∀ n : Nat, ∃ c ∈ classes, n % c.2 = c.1

example : IsCovering [(0, 2), (0, 3), (1, 4), (5, 6), (7, 12)] := ⟨by decide, by decide, fun n => by simp; omega⟩
example : ¬ IsCovering [(0, 2), (1, 4)] := fun h => absurd (h.2.2 3) (by decide)

/-- There is a covering system of congruences whose moduli are odd, distinct and greater than 1. -/
theorem erdos_7 : ∃ classes, IsCovering classes ∧ ∀ c ∈ classes, c.2 % 2 = 1 := by
  sorry

end Erdos.Problem7
