namespace Erdos

theorem power_against_square : ∀ n : Nat, (n + 4) * (n + 4) ≤ 2 ^ (n + 4) := by
  sorry

end Erdos
