import Erdos.Prelude

namespace Erdos.Problem324

/-- The polynomial with these coefficients, lowest first, at `x`. -/
def evaluate (coefficients : List Int) (x : Nat) : Int := coefficients.foldr (fun c rest => c + x * rest) 0

example : evaluate [1, -2, 3] 2 = 9 := by decide +kernel
example : let cube := evaluate [0, 0, 0, 1]; cube 1 + cube 12 = cube 9 + cube 10 := by decide +kernel

/-- There is an integer polynomial f for which the sums f(a) + f(b), over pairs a < b of natural numbers, are all
distinct. -/
theorem erdos_324 :
    ∃ f, ∀ a b c d, a < b → c < d → evaluate f a + evaluate f b = evaluate f c + evaluate f d → a = c ∧ b = d := by
  sorry

end Erdos.Problem324
