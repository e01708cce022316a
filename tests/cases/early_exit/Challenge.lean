def double (n : Nat) : Nat := n + n

theorem foo (n : Nat) : double n = n := sorry
