import Challenge

namespace Erdos

theorem coins_three_five.disproof : ¬ type_of% @coins_three_five := by
  intro h
  exact absurd (h 7) (by decide +kernel)

end Erdos
