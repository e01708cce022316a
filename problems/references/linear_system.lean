import Challenge

namespace Erdos

theorem linear_system.proof : type_of% @linear_system := by
  omega

end Erdos
