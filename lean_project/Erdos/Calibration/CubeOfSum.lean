namespace Erdos

theorem cube_of_sum : ∀ a b : Int, (a + b) ^ 3 = a ^ 3 + 3 * a ^ 2 * b + 3 * a * b ^ 2 + b ^ 3 := by
  sorry

end Erdos
