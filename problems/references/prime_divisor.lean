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

theorem prime_divisor.proof : type_of% @prime_divisor := by
  exact exists_prime_dvd

end Erdos
