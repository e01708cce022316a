/-! The few definitions that the shipped statements share. They need only core Lean, and clash with no library. -/

namespace Erdos

def Prime (p : Nat) : Prop := 2 ≤ p ∧ ∀ d, d < p → d ∣ p → d = 1

instance : DecidablePred Prime := fun p => inferInstanceAs (Decidable (2 ≤ p ∧ ∀ d, d < p → d ∣ p → d = 1))

/-- `p` holds for infinitely many natural numbers. -/
def InfinitelyMany (p : Nat → Prop) : Prop := ∀ bound, ∃ n, bound < n ∧ p n

/-- `p` holds for all large enough natural numbers. -/
def Eventually (p : Nat → Prop) : Prop := ∃ bound, ∀ n, bound < n → p n

/-- `f 0 + … + f (n - 1)`. -/
def sumBelow (f : Nat → Nat) : Nat → Nat
  | 0 => 0
  | n + 1 => sumBelow f n + f n

/-- `f 0 * … * f (n - 1)`. -/
def prodBelow (f : Nat → Nat) : Nat → Nat
  | 0 => 1
  | n + 1 => prodBelow f n * f n

/-- `f` applied to `x`, `n` times over. -/
def iterate (f : Nat → Nat) (x : Nat) : Nat → Nat
  | 0 => x
  | n + 1 => f (iterate f x n)

def factorial : Nat → Nat
  | 0 => 1
  | n + 1 => (n + 1) * factorial n

/-- The binomial coefficient. -/
def choose : Nat → Nat → Nat
  | _, 0 => 1
  | 0, _ + 1 => 0
  | n + 1, k + 1 => choose n k + choose n (k + 1)

/-- The positive divisors of `n`, in order. Zero is given none. -/
def divisors (n : Nat) : List Nat := (List.range' 1 n).filter (· ∣ n)

/-- The number of divisors. -/
def tau (n : Nat) : Nat := (divisors n).length

/-- The sum of the divisors. -/
def sigma (n : Nat) : Nat := (divisors n).sum

/-- Euler's function. -/
def totient (n : Nat) : Nat := (List.range n).countP (Nat.gcd n · = 1)

/-- `n` is positive, and each prime that divides it does so at least `k` times. -/
def Full (k n : Nat) : Prop := 0 < n ∧ ∀ p, p ≤ n → p ∣ n → Prime p → p ^ k ∣ n

instance (k n : Nat) : Decidable (Full k n) :=
  inferInstanceAs (Decidable (0 < n ∧ ∀ p, p ≤ n → p ∣ n → Prime p → p ^ k ∣ n))

example : (List.range 20).filter (Prime ·) = [2, 3, 5, 7, 11, 13, 17, 19] := by decide +kernel
example : sumBelow id 5 = 10 ∧ prodBelow (· + 2) 3 = 24 ∧ iterate (2 * ·) 3 4 = 48 := by decide +kernel
example : factorial 5 = 120 ∧ choose 6 3 = 20 ∧ choose 3 4 = 0 := by decide +kernel
example : divisors 12 = [1, 2, 3, 4, 6, 12] ∧ tau 12 = 6 ∧ sigma 12 = 28 := by decide +kernel
example : totient 1 = 1 ∧ totient 12 = 4 ∧ totient 13 = 12 := by decide +kernel
example : (List.range 33).filter (Full 2 ·) = [1, 4, 8, 9, 16, 25, 27, 32] := by decide +kernel

end Erdos
