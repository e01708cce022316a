import Challenge

namespace Erdos

theorem pell_sixty_one.disproof : ¬ type_of% @pell_sixty_one := by
  intro h
  exact absurd (h 1766319049 226153980) (by decide +kernel)

end Erdos
