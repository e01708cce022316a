import Challenge

namespace Erdos

theorem odd_part.proof : type_of% @odd_part := by
  intro n
  induction n using Nat.strongRecOn with
  | _ n ih =>
    intro pos
    by_cases odd : n % 2 = 1
    · exact ⟨0, n / 2, by omega⟩
    · obtain ⟨k, m, h⟩ := ih (n / 2) (by omega) (by omega)
      exact ⟨k + 1, m, by rw [Nat.pow_succ, Nat.mul_right_comm, ← h]; omega⟩

end Erdos
