import Erdos.Prelude

namespace Erdos

theorem mersenne_numbers : ∀ p : Nat, Prime p → Prime (2 ^ p - 1) := by
  sorry

end Erdos
