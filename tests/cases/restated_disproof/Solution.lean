def double (n : Nat) : Nat := n + n

theorem foo.disproof : ¬ ∀ n : Nat, double n = n := fun h => absurd (h 1) (by decide)
