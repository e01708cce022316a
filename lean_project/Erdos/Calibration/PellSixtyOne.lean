namespace Erdos

theorem pell_sixty_one : ∀ x y : Nat, x * x = 61 * (y * y) + 1 → y = 0 := by
  sorry

end Erdos
