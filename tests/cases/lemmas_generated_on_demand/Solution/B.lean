import Challenge
theorem b : double 0 = 0 ∧ List.zipIdx ([] : List Nat) = [] := ⟨double.eq_1 0, by have := @List.zipIdx.induct Nat; rw [List.zipIdx.eq_def]⟩
