def base : Nat := 2
def top : Nat := base + 1
theorem foo : top = 3 := rfl
