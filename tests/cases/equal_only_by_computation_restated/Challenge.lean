theorem foo : 2 + 2 = 4 := sorry
