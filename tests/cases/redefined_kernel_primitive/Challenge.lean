theorem foo : Nat.gcd 4 6 = 4 := sorry
