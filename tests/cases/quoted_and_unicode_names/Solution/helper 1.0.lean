import Challenge
theorem 𝔭 : type_of% @«Erdős 1.5».«242».σ := (fun (_ : "é\n𝔭".length = 3) => rfl) (by decide)
