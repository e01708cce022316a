import Erdos.Prelude

namespace Erdos.Problem398

example : factorial 4 + 1 = 5 ^ 2 ∧ factorial 5 + 1 = 11 ^ 2 ∧ factorial 7 + 1 = 71 ^ 2 := by decide +kernel

/-- n! + 1 is a square only for n = 4, 5 and 7 (the Brocard–Ramanujan problem). -/
theorem erdos_398 : ∀ n x, factorial n + 1 = x ^ 2 → n = 4 ∨ n = 5 ∨ n = 7 := by
  sorry

end Erdos.Problem398
