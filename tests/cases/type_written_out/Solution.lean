import Challenge
theorem foo.proof (m : Nat) : double m = 2 * m := by unfold double; omega
