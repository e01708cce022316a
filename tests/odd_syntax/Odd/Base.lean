module

@[expose] public section

def Odd.double (k : Nat) : Nat := 2 * k

@[irreducible] def Odd.Secret : Prop := True

theorem Odd.secret : 0 < 1 → Odd.Secret := by unfold Odd.Secret; intro; trivial
