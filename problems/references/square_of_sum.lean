import Challenge

namespace Erdos

theorem square_of_sum.disproof : ¬ type_of% @square_of_sum := by
  intro h
  exact absurd (h 1 1) (by decide +kernel)

end Erdos
