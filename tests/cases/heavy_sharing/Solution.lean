import Challenge
import Lean
open Lean

-- Written out as a tree, this proof would have 2 ^ 200 nodes.
run_meta do
  let mut (claim, proof) := (mkConst ``True, mkConst ``True.intro)
  for _ in [0:200] do
    (claim, proof) := (mkAnd claim claim, mkApp4 (mkConst ``And.intro) claim claim proof proof)
  let type := (← getConstInfo ``foo).type
  addDecl <| .thmDecl { name := `foo.proof, levelParams := [], type, value := mkApp4 (mkConst ``Exists.intro [1]) (.sort 0) type.appArg! claim proof }
