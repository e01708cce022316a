import Solution.A
import Solution.B
theorem foo.proof : type_of% @foo := fun n => by have := a; have := b; rw [double.eq_1]; omega
