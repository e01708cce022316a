import Erdos.Prelude

namespace Erdos

theorem gaps_between_primes : ∃ gap, ∀ n, ∃ i, i < gap ∧ Prime (n + i) := by
  sorry

end Erdos
