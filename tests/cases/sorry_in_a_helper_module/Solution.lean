import Solution.Deep
theorem foo.proof : type_of% @foo := middle
