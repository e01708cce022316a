import Challenge

namespace Erdos

theorem fibonacci_neighbours.proof : type_of% @fibonacci_neighbours := by
  intro n
  induction n with
  | zero => rfl
  | succ n ih => rw [fib, Nat.gcd_add_self_right, Nat.gcd_comm, ih]

end Erdos
