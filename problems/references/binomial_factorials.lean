import Challenge

namespace Erdos

theorem choose_beyond : ∀ n k, n < k → choose n k = 0
  | 0, _ + 1, _ => rfl
  | n + 1, k + 1, h => by rw [choose, choose_beyond n k (by omega), choose_beyond n (k + 1) (by omega)]

theorem choose_self (n : Nat) : choose n n = 1 := by
  induction n with
  | zero => rfl
  | succ n ih => rw [choose, ih, choose_beyond n (n + 1) (by omega)]

theorem binomial_factorials.proof : type_of% @binomial_factorials := by
  intro a
  induction a with
  | zero => intro b; simp [choose, factorial]
  | succ a outer =>
    intro b
    induction b with
    | zero => simp [choose_self, factorial]
    | succ b inner =>
      have left := outer (b + 1)
      rw [show a + 1 + b = a + (b + 1) by omega] at inner
      rw [show a + 1 + (b + 1) = a + (b + 1) + 1 by omega, choose]
      generalize e : a + (b + 1) = n at *
      simp only [factorial] at *
      grind

end Erdos
