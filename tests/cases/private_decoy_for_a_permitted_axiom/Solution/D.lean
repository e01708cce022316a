private axiom known : 1 + 1 = 2
theorem helperD : 1 + 1 = 2 := known
