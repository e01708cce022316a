namespace Erdos

def fib : Nat → Nat
  | 0 => 0
  | 1 => 1
  | n + 2 => fib n + fib (n + 1)

theorem fibonacci_neighbours : ∀ n, Nat.gcd (fib n) (fib (n + 1)) = 1 := by
  sorry

end Erdos
