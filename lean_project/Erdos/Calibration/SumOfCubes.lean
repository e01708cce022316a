import Erdos.Prelude

namespace Erdos

theorem sum_of_cubes : ∀ n, sumBelow (· ^ 3) n = sumBelow id n ^ 2 := by
  sorry

end Erdos
