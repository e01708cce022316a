partial def loop (n : Nat) : Nat := loop (n + 1)
theorem foo : loop 0 = loop 0 := sorry
