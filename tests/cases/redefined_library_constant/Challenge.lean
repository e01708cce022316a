import Std.Data.HashMap
theorem foo : Std.HashMap Nat Nat = Nat := sorry
