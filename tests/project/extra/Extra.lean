import Base

theorem Extra.triple_eq (n : Nat) : Base.triple n = 3 * n := by unfold Base.triple; omega
