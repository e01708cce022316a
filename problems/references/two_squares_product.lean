import Challenge

namespace Erdos

theorem two_squares_product.proof : type_of% @two_squares_product := by
  grind

end Erdos
