import Erdos.Prelude

namespace Erdos

theorem euler_polynomial : ∀ n : Nat, Prime (n * n + n + 41) := by
  sorry

end Erdos
