import Erdos.Prelude

namespace Erdos.Problem727

abbrev SquareDivides (k n : Nat) : Prop := factorial (n + k) ^ 2 ∣ factorial (2 * n)

example : SquareDivides 1 5 ∧ ¬ SquareDivides 1 4 ∧ SquareDivides 2 208 := by decide +kernel

/-- For every k of at least 2, the square of (n + k)! divides (2n)! for infinitely many n. -/
theorem erdos_727 : ∀ k, 2 ≤ k → InfinitelyMany (SquareDivides k) := by
  sorry

end Erdos.Problem727
