theorem foo.{u} (α : Sort u) (a b : α) : a = b := sorry
