import Erdos.Prelude

namespace Erdos.Problem242

/-- `4 / n = 1 / x + 1 / y + 1 / z`, with denominators cleared. -/
abbrev IsSplit (n x y z : Nat) : Prop := 0 < x ∧ x < y ∧ y < z ∧ 4 * x * y * z = n * (y * z + x * z + x * y)

example : IsSplit 3 1 4 12 ∧ IsSplit 5 2 4 20 ∧ ¬ IsSplit 5 2 4 21 := by decide +kernel

/-- For every n above 2, the fraction 4/n is a sum of three distinct unit fractions. -/
theorem erdos_242 : ∀ n, 2 < n → ∃ x y z, IsSplit n x y z := by
  sorry

end Erdos.Problem242
