inductive Good : Nat → Prop where
  | zero : Good 0
theorem foo : Good 1 := sorry
