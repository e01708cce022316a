import Challenge

namespace Erdos

theorem triangle (n : Nat) : 2 * sumBelow id n + n = n * n := by
  induction n <;> grind [sumBelow]

theorem sum_of_cubes.proof : type_of% @sum_of_cubes := by
  intro n
  induction n with
  | zero => rfl
  | succ n ih => have := triangle n; simp only [sumBelow, id]; grind

end Erdos
