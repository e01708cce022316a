import Challenge

namespace Erdos

theorem append_order.disproof : ¬ type_of% @append_order := by
  intro h
  exact absurd (h [0] [1]) (by decide +kernel)

end Erdos
