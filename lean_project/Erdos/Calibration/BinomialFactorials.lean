import Erdos.Prelude

namespace Erdos

theorem binomial_factorials : ∀ a b, choose (a + b) a * factorial a * factorial b = factorial (a + b) := by
  sorry

end Erdos
