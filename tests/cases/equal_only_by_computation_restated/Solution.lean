theorem foo : 4 = 4 := rfl
