import Challenge

namespace Erdos

theorem pigeons_in_two_holes.proof : type_of% @pigeons_in_two_holes := by
  decide

end Erdos
