namespace Erdos

theorem pigeons_in_two_holes : ∀ a b c : Bool, a = b ∨ b = c ∨ a = c := by
  sorry

end Erdos
