import Challenge

namespace Erdos

theorem perfect_496.proof : type_of% @perfect_496 := by
  decide +kernel

end Erdos
