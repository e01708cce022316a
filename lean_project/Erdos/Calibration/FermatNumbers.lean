import Erdos.Prelude

namespace Erdos

theorem fermat_numbers : ∀ n : Nat, Prime (2 ^ 2 ^ n + 1) := by
  sorry

end Erdos
