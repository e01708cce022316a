import Challenge
theorem foo.proof (n : Nat) (h : n = 0) : double n = n := by subst h; rfl
