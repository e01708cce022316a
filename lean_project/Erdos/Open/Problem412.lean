import Erdos.Prelude

namespace Erdos.Problem412

example : iterate sigma 2 4 = 8 ∧ iterate sigma 2 6 = iterate sigma 14 1 := by decide +kernel

/-- From any two starting points above 1, iterating the sum of divisors leads to a common value. -/
theorem erdos_412 : ∀ m n, 2 ≤ m → 2 ≤ n → ∃ i j, iterate sigma m i = iterate sigma n j := by
  sorry

end Erdos.Problem412
