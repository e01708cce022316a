import Research.Definitions

theorem Research.recorded_answer (n : Nat) : sextuple n = 6 * n := by unfold sextuple Base.triple; omega
