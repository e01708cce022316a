import Erdos.Prelude

namespace Erdos.Problem699

abbrev SharesFactor (n i j p : Nat) : Prop := Prime p ∧ i ≤ p ∧ p ∣ choose n i ∧ p ∣ choose n j

example : SharesFactor 10 3 5 3 ∧ ¬ SharesFactor 10 3 5 5 := by decide +kernel

/-- For 1 ≤ i < j ≤ n/2, the binomial coefficients C(n, i) and C(n, j) share a prime factor that is at least i. -/
theorem erdos_699 : ∀ n i j, 1 ≤ i → i < j → 2 * j ≤ n → ∃ p, SharesFactor n i j p := by
  sorry

end Erdos.Problem699
