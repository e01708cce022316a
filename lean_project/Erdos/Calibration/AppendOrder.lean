namespace Erdos

theorem append_order : ∀ xs ys : List Nat, xs ++ ys = ys ++ xs := by
  sorry

end Erdos
