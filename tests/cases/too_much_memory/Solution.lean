import Challenge
#eval (Array.replicate 100000000 1).foldl (· + ·) 0
theorem foo.proof : type_of% @foo := by intro n; unfold double; omega
