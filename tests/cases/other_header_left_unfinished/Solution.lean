import Challenge
theorem foo.proof : type_of% @foo := sorry
theorem foo.disproof : ¬ type_of% @foo := fun h => absurd (h 1) (by decide)
