namespace Erdos

theorem squares_mod_four : ∀ n : Nat, n * n % 4 < 2 := by
  sorry

end Erdos
