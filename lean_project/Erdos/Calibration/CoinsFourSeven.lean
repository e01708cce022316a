namespace Erdos

theorem coins_four_seven : ∀ n : Nat, 18 ≤ n → ∃ a b, n = 4 * a + 7 * b := by
  sorry

end Erdos
