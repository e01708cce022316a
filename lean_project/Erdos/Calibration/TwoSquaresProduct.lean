namespace Erdos

theorem two_squares_product :
    ∀ a b c d : Int, (a ^ 2 + b ^ 2) * (c ^ 2 + d ^ 2) = (a * c - b * d) ^ 2 + (a * d + b * c) ^ 2 := by
  sorry

end Erdos
