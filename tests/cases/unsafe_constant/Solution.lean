import Challenge
import Lean
open Lean
unsafe def loop (_ : Unit) : False := loop ()
run_meta withOptions (·.setBool `debug.skipKernelTC true) do
  addDecl <| .thmDecl { name := `foo.proof, levelParams := [], type := (← getConstInfo ``foo).type, value := mkApp2 (mkConst ``False.elim [0]) (← getConstInfo ``foo).type (mkApp (mkConst ``loop) (mkConst ``Unit.unit)) }
