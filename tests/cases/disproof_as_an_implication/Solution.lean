import Challenge
theorem foo.disproof : (∀ n, double n = n) → False := fun h => absurd (h 1) (by decide)
