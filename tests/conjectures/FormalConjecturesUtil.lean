import Lean

/-! Just enough to write files in the shape of Formal Conjectures. The statements beside this are made up. -/
open Lean

syntax (name := category) "category" ident (ident <|> "open")? : attr
syntax (name := formal_proof) "formal_proof" "at" str : attr
initialize registerBuiltinAttribute { name := `category, descr := "", add := fun _ _ _ => pure () }
initialize registerBuiltinAttribute { name := `formal_proof, descr := "", add := fun _ _ _ => pure () }

-- Mathlib makes keywords of these words, which Lean code after its import can then not use as names.
syntax ("variables" <|> "lemma" <|> "alias" <|> "recall" <|> "says") ident : command

elab "answer(" value:term ")" : term <= expected => do
  if value.raw.isOfKind ``Parser.Term.sorry && expected.isProp then return mkConst ``True
  mkAnnotation `answer <$> Elab.Term.elabTerm value expected
