namespace Erdos

theorem fifth_powers_mod_thirty : ∀ n : Nat, n ^ 5 % 30 = n % 30 := by
  sorry

end Erdos
