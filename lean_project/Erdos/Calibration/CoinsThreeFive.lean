namespace Erdos

theorem coins_three_five : ∀ n : Nat, 5 ≤ n → ∃ a, a ≤ n ∧ ∃ b, b ≤ n ∧ n = 3 * a + 5 * b := by
  sorry

end Erdos
