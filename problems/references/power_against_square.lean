import Challenge

namespace Erdos

theorem power_against_square.proof : type_of% @power_against_square := by
  intro n
  induction n with
  | zero => decide
  | succ n ih => rw [show n + 1 + 4 = n + 4 + 1 from rfl, Nat.pow_succ]; simp only [Nat.mul_add, Nat.add_mul] at *; omega

end Erdos
