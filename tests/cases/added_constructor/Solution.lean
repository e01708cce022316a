inductive Good : Nat → Prop where
  | zero : Good 0
  | one : Good 1
theorem foo : Good 1 := .one
