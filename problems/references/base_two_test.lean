import Challenge

namespace Erdos

theorem base_two_test.disproof : ¬ type_of% @base_two_test := by
  intro h
  exact absurd (h 341) (by decide +kernel)

end Erdos
