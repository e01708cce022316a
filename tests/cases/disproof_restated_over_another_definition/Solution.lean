def double (n : Nat) : Nat := n
theorem foo.disproof : ¬ ∀ n : Nat, double n = 2 * n := fun h => absurd (h 1) (by decide)
