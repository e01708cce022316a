def double (n : Nat) : Nat := n + n

@[simp, grind =] theorem foo (n : Nat) : double n = n := sorry
