import Challenge
theorem foo.proof.{u} : type_of% @foo.{u, u} := fun _ _ _ _ => rfl
