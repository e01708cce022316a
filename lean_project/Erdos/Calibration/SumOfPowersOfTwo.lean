import Erdos.Prelude

namespace Erdos

theorem sum_of_powers_of_two : ∀ n, sumBelow (2 ^ ·) n + 1 = 2 ^ n := by
  sorry

end Erdos
