import Challenge

namespace Erdos

theorem even_of_square {a b : Nat} (h : a * a = 2 * b) : ∃ c, a = 2 * c := by
  refine ⟨a / 2, ?_⟩
  have square := Nat.mul_mod a a 2
  rcases Nat.mod_two_eq_zero_or_one a with r | r <;> rw [r] at square <;> omega

theorem descent (b : Nat) : ∀ a, a * a = 2 * (b * b) → b = 0 := by
  induction b using Nat.strongRecOn with
  | _ b ih =>
    intro a h
    obtain ⟨c, rfl⟩ := even_of_square h
    obtain ⟨d, rfl⟩ := even_of_square (a := b) (b := c * c) (by grind)
    by_cases zero : d = 0
    · omega
    · exact absurd (ih d (by omega) c (by grind)) zero

theorem twice_a_square.disproof : ¬ type_of% @twice_a_square := by
  rintro ⟨a, b, pos, h⟩
  have := descent b a h
  omega

end Erdos
