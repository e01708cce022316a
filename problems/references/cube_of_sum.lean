import Challenge

namespace Erdos

theorem cube_of_sum.proof : type_of% @cube_of_sum := by
  grind

end Erdos
