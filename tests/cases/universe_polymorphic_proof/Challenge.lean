theorem foo.{u, v} (α : Type u) (β : Sort v) (a : α) (_ : β) : a = a := sorry
