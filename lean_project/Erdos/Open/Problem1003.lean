import Erdos.Prelude

namespace Erdos.Problem1003

example : (List.range 20).filter (fun n => totient n = totient (n + 1)) = [1, 3, 15] := by decide +kernel

/-- Euler's function takes the same value at n and n + 1 for infinitely many n. -/
theorem erdos_1003 : InfinitelyMany fun n => totient n = totient (n + 1) := by
  sorry

end Erdos.Problem1003
