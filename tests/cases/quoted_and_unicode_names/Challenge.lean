namespace «Erdős 1.5»
def «π "2"» (α₁ : Nat) := α₁
theorem «242».σ : «π "2"» 1 = 1 := sorry
end «Erdős 1.5»
