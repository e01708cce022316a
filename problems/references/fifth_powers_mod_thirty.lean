import Challenge

namespace Erdos

theorem fifth_powers_mod_thirty.proof : type_of% @fifth_powers_mod_thirty := by
  intro n
  rw [Nat.pow_mod]
  exact (by decide : ∀ r, r < 30 → r ^ 5 % 30 = r) _ (Nat.mod_lt _ (by decide))

end Erdos
