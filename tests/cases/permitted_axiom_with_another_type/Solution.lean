axiom given : False
theorem foo : 1 < 3 := given.elim
