import Challenge

namespace Erdos

theorem mersenne_numbers.disproof : ¬ type_of% @mersenne_numbers := by
  intro h
  exact absurd (h 11) (by decide +kernel)

end Erdos
