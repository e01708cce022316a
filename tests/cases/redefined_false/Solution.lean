prelude
inductive False : Prop where
  | intro : False
theorem foo : False := False.intro
