import Challenge

namespace Erdos

theorem fifth_power_sums.disproof : ¬ type_of% @fifth_power_sums := by
  intro h
  exact absurd (h 27 84 110 133 144) (by decide +kernel)

end Erdos
