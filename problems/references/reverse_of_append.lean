import Challenge

namespace Erdos

theorem reverse_of_append.proof : type_of% @reverse_of_append := by
  simp

end Erdos
