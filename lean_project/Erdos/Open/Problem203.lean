import Erdos.Prelude

namespace Erdos.Problem203

def shifted (m k l : Nat) : Nat := 2 ^ k * 3 ^ l * m + 1

example : shifted 5 1 1 = 31 ∧ Prime (shifted 7 2 0) := by decide +kernel

/-- There is an m coprime to 6 such that no number 2^k 3^l m + 1 is prime. -/
theorem erdos_203 : ∃ m, Nat.gcd m 6 = 1 ∧ ∀ k l, ¬ Prime (shifted m k l) := by
  sorry

end Erdos.Problem203
