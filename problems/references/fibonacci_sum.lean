import Challenge

namespace Erdos

theorem fibonacci_sum.proof : type_of% @fibonacci_sum := by
  intro n
  induction n <;> grind [sumBelow, fib]

end Erdos
