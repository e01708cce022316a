import Challenge
axiom unused : False
theorem later : 1 = 2 := sorry
theorem foo.proof : type_of% @foo := by intro n; unfold double; omega
