import Challenge
theorem first : type_of% @foo := by intro n; unfold double; omega
