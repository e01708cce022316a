import Erdos.Prelude

namespace Erdos.Problem414

def step (n : Nat) : Nat := n + tau n

example : iterate step 1 3 = 7 ∧ iterate step 3 2 = 7 := by decide +kernel

/-- From any two positive starting points, repeatedly adding the number of divisors leads to a common value. -/
theorem erdos_414 : ∀ m n, 0 < m → 0 < n → ∃ i j, iterate step m i = iterate step n j := by
  sorry

end Erdos.Problem414
