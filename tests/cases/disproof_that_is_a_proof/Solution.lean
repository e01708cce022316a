import Challenge
theorem foo.disproof : type_of% @foo := by intro n; unfold double; omega
