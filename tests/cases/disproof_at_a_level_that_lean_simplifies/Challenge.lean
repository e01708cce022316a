theorem foo.{u} (α : Sort (max 1 u)) (a b : α) : a = b := sorry
