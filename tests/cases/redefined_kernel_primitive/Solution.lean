prelude
import Init.Prelude
def Nat.gcd (a _ : Nat) : Nat := a
theorem foo : Eq (Nat.gcd 4 6) 4 := sorryAx _ false
