namespace Erdos

theorem fifth_power_sums :
    ∀ a b c d e : Nat, 0 < a → 0 < b → 0 < c → 0 < d → a ^ 5 + b ^ 5 + c ^ 5 + d ^ 5 ≠ e ^ 5 := by
  sorry

end Erdos
