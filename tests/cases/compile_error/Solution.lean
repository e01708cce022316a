import Challenge

theorem foo.proof : type_of% @foo := by
  exact nonsense
