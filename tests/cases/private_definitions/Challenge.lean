private structure Box where
  value : Nat

private def double (b : Box) : Nat := b.value + b.value

theorem foo (b : Box) : double b = 2 * b.value := sorry
