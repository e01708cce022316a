import Erdos.Prelude

namespace Erdos.Problem11

abbrev Squarefree (n : Nat) : Prop := 0 < n ∧ ∀ d, d ≤ n → d * d ∣ n → d = 1

example : (List.range 13).filter (Squarefree ·) = [1, 2, 3, 5, 6, 7, 10, 11] := by decide +kernel

/-- Every large odd integer is a squarefree number plus a power of 2. -/
theorem erdos_11 : Eventually fun n => n % 2 = 1 → ∃ m k, Squarefree m ∧ n = m + 2 ^ k := by
  sorry

end Erdos.Problem11
