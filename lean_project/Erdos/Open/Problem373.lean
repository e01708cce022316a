import Erdos.Prelude

namespace Erdos.Problem373

abbrev IsFactoring (n : Nat) (parts : List Nat) : Prop :=
  (∀ a ∈ parts, 2 ≤ a ∧ a + 2 ≤ n) ∧ factorial n = (parts.map factorial).foldr (· * ·) 1

example : IsFactoring 10 [7, 6] ∧ IsFactoring 16 [14, 5, 2] ∧ ¬ IsFactoring 6 [5, 3] := by decide +kernel

/-- Only finitely many n! are a product of factorials of numbers from 2 to n − 2. -/
theorem erdos_373 : Eventually fun n => ∀ parts, ¬ IsFactoring n parts := by
  sorry

end Erdos.Problem373
