import Challenge

namespace Erdos

theorem prime_plus_power_of_two.disproof : ¬ type_of% @prime_plus_power_of_two := by
  intro h
  exact absurd (h 127) (by decide +kernel)

end Erdos
