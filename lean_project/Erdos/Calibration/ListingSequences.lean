namespace Erdos

theorem listing_sequences : ∃ list : Nat → Nat → Bool, ∀ s : Nat → Bool, ∃ n, list n = s := by
  sorry

end Erdos
