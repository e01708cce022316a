import Solution.First
theorem second : type_of% @foo := first
