import Challenge

namespace Erdos

theorem factorial_pos (n : Nat) : 0 < factorial n := by
  induction n with
  | zero => decide
  | succ n ih => exact Nat.mul_pos (Nat.succ_pos n) ih

theorem dvd_factorial {d n : Nat} (h : 0 < d) (le : d ≤ n) : d ∣ factorial n := by
  induction n with
  | zero => omega
  | succ n ih =>
    by_cases e : d = n + 1
    · subst e; exact Nat.dvd_mul_right _ _
    · exact Nat.dvd_trans (ih (by omega)) (Nat.dvd_mul_left _ _)

theorem gaps_between_primes.disproof : ¬ type_of% @gaps_between_primes := by
  rintro ⟨gap, h⟩
  obtain ⟨i, hi, pp⟩ := h (factorial (gap + 1) + 2)
  have := factorial_pos (gap + 1)
  have := pp.2 (2 + i) (by omega) (Nat.add_assoc .. ▸ Nat.dvd_add (dvd_factorial (by omega) (by omega)) (Nat.dvd_refl _))
  omega

end Erdos
