import Erdos.Prelude

namespace Erdos.Problem677

/-- The least common multiple of `n + 1`, …, `n + k`. -/
def runLcm (n k : Nat) : Nat := (List.range' (n + 1) k).foldl Nat.lcm 1

example : runLcm 0 4 = 12 ∧ runLcm 4 3 = runLcm 13 2 := by decide +kernel

/-- Two disjoint runs of k consecutive positive integers never have the same least common multiple. -/
theorem erdos_677 : ∀ n m k, 0 < k → n + k ≤ m → runLcm n k ≠ runLcm m k := by
  sorry

end Erdos.Problem677
