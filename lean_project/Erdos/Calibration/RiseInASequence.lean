namespace Erdos

theorem rise_in_a_sequence : ∀ f : Nat → Nat, ∃ n, f n ≤ f (n + 1) := by
  sorry

end Erdos
