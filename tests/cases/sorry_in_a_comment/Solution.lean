import Challenge
-- sorry, axiom, native_decide
/- import Nowhere
 sorry -/
def word := "sorry"
theorem foo.proof : type_of% @foo := by intro n; unfold double; omega
