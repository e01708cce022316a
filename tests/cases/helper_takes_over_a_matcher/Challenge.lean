def pred : Nat → Nat
  | 0 => 0
  | n + 1 => n

theorem foo : pred 3 = 2 := sorry
