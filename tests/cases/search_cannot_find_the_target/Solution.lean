import Challenge
theorem foo.proof : type_of% @foo := by intro n; first | exact? | (simp; done) | grind | fail "not found"
