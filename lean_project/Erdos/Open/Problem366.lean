import Erdos.Prelude

namespace Erdos.Problem366

example : Full 3 8 ∧ Full 2 9 ∧ ¬ Full 3 9 ∧ ¬ Full 2 0 := by decide +kernel

/-- Some 2-full number is followed by a 3-full one. -/
theorem erdos_366 : ∃ n, Full 2 n ∧ Full 3 (n + 1) := by
  sorry

end Erdos.Problem366
