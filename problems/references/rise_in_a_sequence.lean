import Challenge

namespace Erdos

theorem rise_in_a_sequence.proof : type_of% @rise_in_a_sequence := by
  intro f
  apply Classical.byContradiction
  intro h
  have falls : ∀ n, f n + n ≤ f 0 := fun n => by
    induction n with
    | zero => omega
    | succ n ih => have : ¬ f n ≤ f (n + 1) := (h ⟨n, ·⟩); omega
  have := falls (f 0 + 1)
  omega

end Erdos
