import Erdos.Prelude

namespace Erdos.Problem28

/-- The number of ordered pairs in `A` with sum `n`. -/
def representations (A : Nat → Bool) (n : Nat) : Nat := (List.range (n + 1)).countP fun a => A a && A (n - a)

example : representations (fun _ => true) 4 = 5 ∧ representations (· % 2 == 1) 6 = 3 := by decide +kernel

/-- If every large integer is a sum of two members of a set, then the number of such representations is unbounded. -/
theorem erdos_28 :
    ∀ A : Nat → Bool, Eventually (0 < representations A ·) → ∀ bound, ∃ n, bound < representations A n := by
  sorry

end Erdos.Problem28
