import Erdos.Prelude

namespace Erdos

theorem goldbach_below_60 : ∀ n, n < 30 → 2 ≤ n → ∃ p, p ≤ n ∧ Prime p ∧ Prime (2 * n - p) := by
  sorry

end Erdos
