import Erdos.Prelude

namespace Erdos.Problem17

abbrev IsDifference (p n : Nat) : Prop := ∃ q, q ≤ p ∧ Prime q ∧ Prime (q + n) ∧ q + n ≤ p

abbrev IsClusterPrime (p : Nat) : Prop := Prime p ∧ ∀ n, n < p → n % 2 = 0 ∧ n + 3 ≤ p → IsDifference p n

example : IsClusterPrime 23 := by decide +kernel
example : Prime 97 ∧ ¬ IsDifference 97 88 := by decide +kernel

/-- There are infinitely many primes p such that every even number from 2 to p − 3 is a difference of two primes
that are at most p. -/
theorem erdos_17 : InfinitelyMany IsClusterPrime := by
  sorry

end Erdos.Problem17
