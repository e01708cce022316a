import Erdos.Prelude

namespace Erdos

theorem sum_of_odds : ∀ n, sumBelow (2 * · + 1) n = n * n := by
  sorry

end Erdos
