import Challenge
import Std.Data.HashMap
theorem empty : (∅ : Std.HashMap Nat Nat).size = 0 := by simp
theorem foo.proof : type_of% @foo := fun n => by have := empty; unfold double; omega
