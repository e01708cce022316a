import Erdos.Prelude

namespace Erdos.Problem141

/-- The primes from `a` to `a + k * d` are exactly `a`, `a + d`, …, `a + k * d`. -/
abbrev IsPrimeRun (a d k : Nat) : Prop := 0 < d ∧ ∀ i, i ≤ k * d → (Prime (a + i) ↔ d ∣ i)

example : IsPrimeRun 47 6 2 ∧ ¬ IsPrimeRun 5 6 2 := by decide +kernel

/-- For every k there are k consecutive primes in arithmetic progression. -/
theorem erdos_141 : ∀ k, ∃ a d, IsPrimeRun a d k := by
  sorry

end Erdos.Problem141
