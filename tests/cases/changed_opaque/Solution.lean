def secret : Nat := 1
theorem foo : secret = 1 := rfl
