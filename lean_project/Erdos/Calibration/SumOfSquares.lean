import Erdos.Prelude

namespace Erdos

theorem sum_of_squares : ∀ n, 6 * sumBelow (· ^ 2) (n + 1) = n * (n + 1) * (2 * n + 1) := by
  sorry

end Erdos
