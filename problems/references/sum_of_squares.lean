import Challenge

namespace Erdos

theorem sum_of_squares.proof : type_of% @sum_of_squares := by
  intro n
  induction n with
  | zero => rfl
  | succ n ih => rw [sumBelow]; grind

end Erdos
