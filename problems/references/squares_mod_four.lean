import Challenge

namespace Erdos

theorem squares_mod_four.proof : type_of% @squares_mod_four := by
  intro n
  rw [Nat.mul_mod]
  exact (by decide : ∀ r, r < 4 → r * r % 4 < 2) _ (Nat.mod_lt _ (by decide))

end Erdos
