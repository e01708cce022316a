module

@[expose] public def double (n : Nat) : Nat := n + n

public theorem foo (n : Nat) : double n = 2 * n := sorry
