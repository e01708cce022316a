import Challenge
theorem foo.disproof : ¬ type_of% @foo.{1} := fun h => absurd (h Nat 0 1) (by decide)
