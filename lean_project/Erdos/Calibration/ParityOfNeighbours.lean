namespace Erdos

theorem parity_of_neighbours : ∀ n : Nat, n % 2 = 0 ∨ (n + 1) % 2 = 0 := by
  sorry

end Erdos
