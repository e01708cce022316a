import Challenge
theorem foo.disproof : ¬ ∀ n, double n = n := fun h => absurd (h 1) (by decide)
