import Erdos.Prelude

namespace Erdos.Problem389

abbrev DividesNext (n k : Nat) : Prop := prodBelow (n + ·) k ∣ prodBelow (n + k + ·) k

example : DividesNext 2 5 ∧ DividesNext 3 4 ∧ ¬ DividesNext 2 4 := by decide +kernel

/-- For every positive n there is a positive k such that the product of the k integers from n divides the product of
the next k. -/
theorem erdos_389 : ∀ n, 0 < n → ∃ k, 0 < k ∧ DividesNext n k := by
  sorry

end Erdos.Problem389
