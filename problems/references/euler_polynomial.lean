import Challenge

namespace Erdos

theorem euler_polynomial.disproof : ¬ type_of% @euler_polynomial := by
  intro h
  exact absurd (h 40) (by decide +kernel)

end Erdos
