import Challenge

namespace Erdos

theorem three_squares.disproof : ¬ type_of% @three_squares := by
  intro h
  obtain ⟨a, b, c, e⟩ := h 7
  have := Nat.le_mul_self a
  have := Nat.le_mul_self b
  have := Nat.le_mul_self c
  have none : ∀ a b c : Fin 8, 7 ≠ a.val * a + b.val * b + c.val * c := by decide +kernel
  exact none ⟨a, by omega⟩ ⟨b, by omega⟩ ⟨c, by omega⟩ e

end Erdos
