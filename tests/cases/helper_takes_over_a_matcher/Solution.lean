def helper : Nat → Bool
  | 0 => true
  | _ + 1 => false

def pred : Nat → Nat
  | 0 => 0
  | n + 1 => n

theorem foo : pred 3 = 2 := rfl
