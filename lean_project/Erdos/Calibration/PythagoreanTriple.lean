namespace Erdos

theorem pythagorean_triple : ∃ a b c : Nat, 0 < a ∧ a + 1 = b ∧ a * a + b * b = c * c := by
  sorry

end Erdos
