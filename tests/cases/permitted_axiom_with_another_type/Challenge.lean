axiom given : ∀ n : Nat, n < n + 2

theorem foo : 1 < 3 := sorry
