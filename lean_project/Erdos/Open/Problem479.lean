import Erdos.Prelude

namespace Erdos.Problem479

abbrev Leaves (k : Int) (n : Nat) : Prop := (n : Int) ∣ 2 ^ n - k

example : Leaves 2 7 ∧ Leaves (-1) 9 ∧ ¬ Leaves 3 7 := by decide +kernel

/-- For every integer k other than 1, infinitely many n have 2^n ≡ k modulo n. -/
theorem erdos_479 : ∀ k : Int, k ≠ 1 → InfinitelyMany (Leaves k) := by
  sorry

end Erdos.Problem479
