import Erdos.Prelude

namespace Erdos.Problem830

abbrev Amicable (a b : Nat) : Prop := sigma a = a + b ∧ sigma b = a + b

example : Amicable 220 284 ∧ Amicable 6 6 ∧ ¬ Amicable 12 16 := by decide +kernel

/-- There are infinitely many amicable pairs: a ≤ b with σ(a) = σ(b) = a + b. -/
theorem erdos_830 : InfinitelyMany fun a => ∃ b, a ≤ b ∧ Amicable a b := by
  sorry

end Erdos.Problem830
