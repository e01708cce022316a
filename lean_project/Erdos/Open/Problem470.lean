import Erdos.Prelude

namespace Erdos.Problem470

def subsetSums (items : List Nat) : List Nat := items.foldr (fun a sums => sums ++ sums.map (a + ·)) [0]

abbrev Weird (n : Nat) : Prop := 2 * n < sigma n ∧ n ∉ subsetSums ((divisors n).filter (· < n))

example : Weird 70 ∧ ¬ Weird 12 ∧ ¬ Weird 15 := by decide +kernel

/-- There is an odd weird number: one whose proper divisors add up to more than it, while no selection of them adds
up to it. -/
theorem erdos_470 : ∃ n, n % 2 = 1 ∧ Weird n := by
  sorry

end Erdos.Problem470
