import Erdos.Prelude

namespace Erdos.Problem672

def progressionProduct (n d k : Nat) : Nat := prodBelow (n + · * d) k

example : progressionProduct 1 24 3 = 35 ^ 2 ∧ progressionProduct 1 1 4 = 24 := by decide +kernel

/-- The product of four or more terms of an arithmetic progression of positive integers, with first term and
difference coprime, is never a perfect power. -/
theorem erdos_672 :
    ∀ n d k x l, 0 < n → 0 < d → Nat.gcd n d = 1 → 4 ≤ k → 2 ≤ l → progressionProduct n d k ≠ x ^ l := by
  sorry

end Erdos.Problem672
