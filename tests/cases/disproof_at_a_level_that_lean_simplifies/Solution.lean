import Challenge
theorem foo.disproof : ¬ type_of% @foo.{2} := fun h =>
  absurd (congrArg ULift.down (h (ULift.{1} Nat) ⟨0⟩ ⟨1⟩)) (by decide)
