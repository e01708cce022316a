import Challenge
theorem foo.proof : type_of% @foo := foo
