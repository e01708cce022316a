import Erdos.Prelude

namespace Erdos

theorem supply_of_primes : InfinitelyMany Prime := by
  sorry

end Erdos
