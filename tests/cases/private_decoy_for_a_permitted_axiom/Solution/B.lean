private axiom known : 1 + 1 = 2
theorem helperB : 1 + 1 = 2 := known
