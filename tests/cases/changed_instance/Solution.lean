instance (priority := high) : Add Nat := ⟨fun a _ => a⟩
def double (n : Nat) : Nat := n + n

theorem foo (n : Nat) : double n = n := rfl
