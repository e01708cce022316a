namespace Erdos

theorem square_of_sum : ∀ a b : Int, (a + b) ^ 2 = a ^ 2 + b ^ 2 := by
  sorry

end Erdos
