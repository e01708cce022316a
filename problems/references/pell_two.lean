import Challenge

namespace Erdos

theorem pell_two.proof : type_of% @pell_two := by
  intro bound
  induction bound with
  | zero => exact ⟨2, by decide, 3, rfl⟩
  | succ bound ih =>
    obtain ⟨y, hy, x, h⟩ := ih
    exact ⟨2 * x + 3 * y, by omega, 3 * x + 4 * y, by grind⟩

end Erdos
