inductive Good : Nat → Prop where
  | zero : Good 1
theorem foo : Good 1 := .zero
