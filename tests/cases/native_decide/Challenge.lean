theorem foo : 123456 * 2 = 246912 := sorry
