import Erdos.Prelude

namespace Erdos.Problem647

abbrev IsBarrier (n : Nat) : Prop := ∀ m, m < n → m + tau m ≤ n + 2

example : IsBarrier 24 ∧ ¬ IsBarrier 25 := by decide +kernel

/-- Some n above 24 has m + τ(m) ≤ n + 2 for every m below n. -/
theorem erdos_647 : ∃ n, 24 < n ∧ IsBarrier n := by
  sorry

end Erdos.Problem647
