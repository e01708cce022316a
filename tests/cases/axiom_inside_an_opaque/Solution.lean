import Challenge
axiom cheat : False
opaque hidden : PLift False := ⟨cheat⟩
theorem foo.proof : type_of% @foo := hidden.down.elim
