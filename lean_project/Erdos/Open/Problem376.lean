import Erdos.Prelude

namespace Erdos.Problem376

def central (n : Nat) : Nat := factorial (2 * n) / (factorial n * factorial n)

example : central 3 = choose 6 3 := by decide +kernel
example : (List.range 30).filter (fun n => Nat.gcd (central n) 105 = 1) = [0, 1, 10] := by decide +kernel

/-- The central binomial coefficient is coprime to 105 for infinitely many n. -/
theorem erdos_376 : InfinitelyMany fun n => Nat.gcd (central n) 105 = 1 := by
  sorry

end Erdos.Problem376
