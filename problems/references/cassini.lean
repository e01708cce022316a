import Challenge

namespace Erdos

theorem cassini.proof : type_of% @cassini := by
  intro n
  induction n with
  | zero => rfl
  | succ n ih => simp only [fib, Int.natCast_add, Int.pow_succ] at *; grind

end Erdos
