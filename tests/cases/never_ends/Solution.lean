import Challenge
#eval IO.sleep 4000000000
theorem foo.proof : type_of% @foo := by intro n; unfold double; omega
