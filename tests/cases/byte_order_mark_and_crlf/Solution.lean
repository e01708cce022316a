import Challenge
theorem foo.proof : type_of% @foo := by
  intro n
  unfold double
  omega
