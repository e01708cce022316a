private inductive Twin where
  | only

theorem foo : Twin = Unit := sorry
