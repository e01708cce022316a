import Erdos.Prelude

namespace Erdos

theorem pell_two : InfinitelyMany fun y => ∃ x, x * x = 2 * (y * y) + 1 := by
  sorry

end Erdos
