def double (n : Nat) : Nat := n
theorem foo (n : Nat) : double n = n := rfl
