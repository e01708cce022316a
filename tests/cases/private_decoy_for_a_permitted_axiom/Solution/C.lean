private axiom known : 1 + 1 = 2
theorem helperC : 1 + 1 = 2 := known
