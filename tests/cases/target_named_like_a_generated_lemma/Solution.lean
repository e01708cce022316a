import Challenge
theorem proof_2.proof : type_of% @proof_2 := rfl
