theorem foo : ∃ p : Prop, p := sorry
