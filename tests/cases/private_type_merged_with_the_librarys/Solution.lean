abbrev Twin := Unit
theorem foo : Twin = Unit := rfl
