import Erdos.Prelude

namespace Erdos.Problem364

example : Full 2 8 ∧ Full 2 9 ∧ ¬ Full 2 10 := by decide +kernel

/-- No three consecutive positive integers are all powerful. -/
theorem erdos_364 : ∀ n, ¬ (Full 2 n ∧ Full 2 (n + 1) ∧ Full 2 (n + 2)) := by
  sorry

end Erdos.Problem364
