import Erdos.Prelude

namespace Erdos.Problem406

abbrev HasDigitTwo (n : Nat) : Prop := ∃ i, i ≤ n.log2 ∧ n / 3 ^ i % 3 = 2

example : (List.range 20).filter (fun n => ¬ HasDigitTwo (2 ^ n)) = [0, 2, 8] := by decide +kernel

/-- Only finitely many powers of 2 have no digit 2 in base 3. -/
theorem erdos_406 : Eventually fun n => HasDigitTwo (2 ^ n) := by
  sorry

end Erdos.Problem406
