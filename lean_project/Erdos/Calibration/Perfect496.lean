import Erdos.Prelude

namespace Erdos

theorem perfect_496 : sigma 496 = 2 * 496 := by
  sorry

end Erdos
