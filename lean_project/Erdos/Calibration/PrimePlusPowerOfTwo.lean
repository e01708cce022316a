import Erdos.Prelude

namespace Erdos

theorem prime_plus_power_of_two :
    ∀ n : Nat, 3 ≤ n → n % 2 = 1 → ∃ p, p < n ∧ Prime p ∧ ∃ k, k < n ∧ n = p + 2 ^ k := by
  sorry

end Erdos
