import Solution.«helper 1.0»
theorem «Erdős 1.5».«242».σ.proof : type_of% @«Erdős 1.5».«242».σ := 𝔭
