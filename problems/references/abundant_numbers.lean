import Challenge

namespace Erdos

theorem abundant_numbers.disproof : ¬ type_of% @abundant_numbers := by
  intro h
  exact absurd (h 945) (by decide +kernel)

end Erdos
