import Erdos.Prelude

namespace Erdos

theorem prime_divisor : ∀ n, 2 ≤ n → ∃ p, Prime p ∧ p ∣ n := by
  sorry

end Erdos
