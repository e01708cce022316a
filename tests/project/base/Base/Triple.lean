def Base.triple (n : Nat) : Nat := n + n + n
