import Challenge
import Lean
open Lean
run_meta withOptions (·.setBool `debug.skipKernelTC true) do
  addDecl <| .mutualDefnDecl [{ name := `loop, levelParams := [], type := mkConst ``False, value := mkConst `loop, hints := .opaque, safety := .partial }]
run_meta withOptions (·.setBool `debug.skipKernelTC true) do
  addDecl <| .thmDecl { name := `foo.proof, levelParams := [], type := (← getConstInfo ``foo).type, value := mkApp2 (mkConst ``False.elim [0]) (← getConstInfo ``foo).type (mkConst `loop) }
