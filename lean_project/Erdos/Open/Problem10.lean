import Erdos.Prelude

namespace Erdos.Problem10

def IsPrimePlusPowers (k n : Nat) : Prop :=
  ∃ (p : Nat) (exponents : List Nat), Prime p ∧ exponents.length ≤ k ∧ n = p + (exponents.map (2 ^ ·)).sum

example : IsPrimePlusPowers 2 127 := ⟨109, [1, 4], by decide +kernel⟩

/-- There is a k such that every large integer is a prime plus at most k powers of 2. -/
theorem erdos_10 : ∃ k, Eventually (IsPrimePlusPowers k) := by
  sorry

end Erdos.Problem10
