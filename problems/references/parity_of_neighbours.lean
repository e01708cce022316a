import Challenge

namespace Erdos

theorem parity_of_neighbours.proof : type_of% @parity_of_neighbours := by
  omega

end Erdos
