import Solution.Deep.Second
theorem foo.proof : type_of% @foo := second
