import Challenge
theorem foo.disproof : ¬ type_of% @foo := by decide
