namespace Erdos

theorem twice_a_square : ∃ a b : Nat, 0 < b ∧ a * a = 2 * (b * b) := by
  sorry

end Erdos
