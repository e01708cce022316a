import Challenge

namespace Erdos

theorem exists_prime_dvd (n : Nat) (h : 2 ≤ n) : ∃ p, Prime p ∧ p ∣ n := by
  induction n using Nat.strongRecOn with
  | _ n ih =>
    by_cases hp : ∀ d, d < n → d ∣ n → d = 1
    · exact ⟨n, ⟨h, hp⟩, Nat.dvd_refl n⟩
    · simp only [Classical.not_forall] at hp
      obtain ⟨d, hlt, hd, h1⟩ := hp
      have : d ≠ 0 := by rintro rfl; have := Nat.eq_zero_of_zero_dvd hd; omega
      obtain ⟨p, pp, pd⟩ := ih d hlt (by omega)
      exact ⟨p, pp, Nat.dvd_trans pd hd⟩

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

theorem supply_of_primes.proof : type_of% @supply_of_primes := by
  intro n
  obtain ⟨p, pp, hd⟩ := exists_prime_dvd (factorial n + 1) (by have := factorial_pos n; omega)
  refine ⟨p, Nat.lt_of_not_le fun le => ?_, pp⟩
  have two := pp.1
  have := Nat.dvd_one.mp ((Nat.dvd_add_right (dvd_factorial (by omega) le)).mp hd)
  omega

end Erdos
