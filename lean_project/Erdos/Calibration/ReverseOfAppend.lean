namespace Erdos

theorem reverse_of_append : ∀ xs ys : List Nat, (xs ++ ys).reverse = ys.reverse ++ xs.reverse := by
  sorry

end Erdos
