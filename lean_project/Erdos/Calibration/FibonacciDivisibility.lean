namespace Erdos

def fib : Nat → Nat
  | 0 => 0
  | 1 => 1
  | n + 2 => fib n + fib (n + 1)

theorem fibonacci_divisibility : ∀ m k, fib m ∣ fib (m * k) := by
  sorry

end Erdos
