import Challenge

namespace Erdos

theorem fermat_numbers.disproof : ¬ type_of% @fermat_numbers := by
  intro h
  exact absurd ((h 5).2 641 (by decide) (by decide)) (by decide)

end Erdos
