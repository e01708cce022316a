import Erdos.Prelude

namespace Erdos.Problem137

/-- `(n + 1) * … * (n + k)`. -/
def rising (n k : Nat) : Nat := prodBelow (n + 1 + ·) k

example : rising 7 2 = 72 ∧ Full 2 (rising 7 2) ∧ ¬ Full 2 (rising 1 3) := by decide +kernel

/-- A product of three or more consecutive positive integers is never powerful. -/
theorem erdos_137 : ∀ n k, 3 ≤ k → ¬ Full 2 (rising n k) := by
  sorry

end Erdos.Problem137
