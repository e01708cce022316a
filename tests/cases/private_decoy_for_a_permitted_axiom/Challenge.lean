axiom known : 1 + 1 = 2
theorem foo : 0 = 1 := sorry
