import Erdos.Prelude

namespace Erdos

theorem abundant_numbers : ∀ n : Nat, 2 * n < sigma n → n % 2 = 0 := by
  sorry

end Erdos
