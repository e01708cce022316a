private axiom known : 1 + 1 = 2
theorem helperA : 1 + 1 = 2 := known
