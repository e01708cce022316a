def base : Nat := 1
def top : Nat := base + 1
theorem foo : top = 3 := sorry
