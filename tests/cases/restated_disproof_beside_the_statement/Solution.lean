def double (n : Nat) : Nat := n + n

theorem foo (n : Nat) : double n = n := sorry
theorem foo.disproof : ¬ type_of% @foo := fun h => absurd (h 1) (by decide)
