theorem proof_2 : 1 = 1 := sorry
