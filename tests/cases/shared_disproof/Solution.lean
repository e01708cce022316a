import Challenge
theorem foo.disproof : ¬ type_of% @foo := fun h => absurd (h 1) (by decide)
