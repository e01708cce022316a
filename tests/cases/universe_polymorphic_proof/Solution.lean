import Challenge
theorem foo.proof.{b, a} : type_of% @foo.{a, b} := fun _ _ _ _ => rfl
