import Challenge
theorem other : type_of% @foo := by intro n; unfold double; omega
