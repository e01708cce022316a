namespace Erdos

theorem linear_system : ∀ x y : Int, 3 * x + 2 * y = 16 → x - y = 2 → x = 4 ∧ y = 2 := by
  sorry

end Erdos
