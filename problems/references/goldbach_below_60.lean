import Challenge

namespace Erdos

theorem goldbach_below_60.proof : type_of% @goldbach_below_60 := by
  decide +kernel

end Erdos
