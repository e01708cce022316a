import Erdos.Prelude

namespace Erdos.Problem396

/-- `(m + k) * … * (m + 1) * m`. -/
def falling (m k : Nat) : Nat := prodBelow (m + ·) (k + 1)

example : falling 3 2 = 60 ∧ falling 1 1 ∣ choose 4 2 ∧ ¬ falling 2 1 ∣ choose 6 3 := by decide +kernel

/-- For every k there is an n such that n(n − 1)…(n − k) divides the central binomial coefficient of n. -/
theorem erdos_396 : ∀ k, ∃ m, 0 < m ∧ falling m k ∣ choose (2 * (m + k)) (m + k) := by
  sorry

end Erdos.Problem396
