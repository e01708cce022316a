import Solution.Swap
import Challenge
theorem foo.proof : type_of% @foo := fun _ => rfl
