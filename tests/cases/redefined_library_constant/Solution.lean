def Std.HashMap (α _ : Type) := α
theorem foo : Std.HashMap Nat Nat = Nat := rfl
