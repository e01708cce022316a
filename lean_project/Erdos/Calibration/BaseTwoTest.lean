import Erdos.Prelude

namespace Erdos

theorem base_two_test : ∀ n : Nat, 2 ≤ n → 2 ^ n % n = 2 % n → Prime n := by
  sorry

end Erdos
