namespace Erdos

def fib : Nat → Nat
  | 0 => 0
  | 1 => 1
  | n + 2 => fib n + fib (n + 1)

theorem cassini : ∀ n, (fib n * fib (n + 2) : Int) + (-1) ^ n = fib (n + 1) * fib (n + 1) := by
  sorry

end Erdos
