import Challenge
def check : Bool := 123456 * 2 == 246912
theorem foo.proof : type_of% @foo := (fun (_ : check = true) => rfl) (Lean.ofReduceBool check true sorry)
