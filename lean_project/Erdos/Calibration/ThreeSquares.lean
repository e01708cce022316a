namespace Erdos

theorem three_squares : ∀ n : Nat, ∃ a b c : Nat, n = a * a + b * b + c * c := by
  sorry

end Erdos
