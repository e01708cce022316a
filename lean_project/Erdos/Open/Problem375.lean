import Erdos.Prelude

namespace Erdos.Problem375

/-- `p i` divides `n + i` for each `i` below `k`, and these primes are distinct. -/
abbrev Assigns (p : Nat → Nat) (n k : Nat) : Prop :=
  (∀ i, i < k → Prime (p i) ∧ p i ∣ n + i) ∧ ((List.range k).map p).Nodup

example : Assigns ([2, 3, 5].getD · 0) 8 3 ∧ ¬ Assigns ([2, 3, 2].getD · 0) 8 3 := by decide +kernel

/-- Consecutive composite numbers can always be given distinct prime divisors, one each (Grimm's conjecture). -/
theorem erdos_375 : ∀ n k, 2 ≤ n → (∀ i, i < k → ¬ Prime (n + i)) → ∃ p, Assigns p n k := by
  sorry

end Erdos.Problem375
