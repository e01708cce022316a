import Challenge

namespace Erdos

theorem fib_add (m n : Nat) : fib (m + n + 1) = fib m * fib n + fib (m + 1) * fib (n + 1) := by
  induction m generalizing n with
  | zero => simp [fib]
  | succ m ih =>
    rw [show m + 1 + n + 1 = m + (n + 1) + 1 by omega, ih]
    simp only [fib]
    grind

theorem fibonacci_divisibility.proof : type_of% @fibonacci_divisibility := by
  intro m k
  induction k with
  | zero => exact Nat.dvd_zero _
  | succ k ih =>
    cases m with
    | zero => simp
    | succ m =>
      rw [Nat.mul_succ, ← Nat.add_assoc, fib_add]
      exact Nat.dvd_add (Nat.dvd_trans ih (Nat.dvd_mul_right _ _)) (Nat.dvd_mul_left _ _)

end Erdos
