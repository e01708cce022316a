import Challenge
theorem foo.proof : type_of% @foo := by native_decide
