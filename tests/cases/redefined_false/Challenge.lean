theorem foo : False := sorry
