theorem foo : 1 = 2 := sorry

/-- Or this. -/
@[simp]
theorem foo.disproof : ¬ type_of% @foo := by
  sorry
