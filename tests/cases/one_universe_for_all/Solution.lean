import Challenge
theorem foo.proof : type_of% @foo.{0} := fun _ _ _ => rfl
