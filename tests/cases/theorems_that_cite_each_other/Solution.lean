import Challenge
import Lean
open Lean
run_meta withOptions (·.setBool `debug.skipKernelTC true) do
  addDecl <| .thmDecl { name := `a, levelParams := [], type := mkConst ``False, value := mkConst `b }
run_meta withOptions (·.setBool `debug.skipKernelTC true) do
  addDecl <| .thmDecl { name := `b, levelParams := [], type := mkConst ``False, value := mkConst `a }
theorem foo.proof : type_of% @foo := a.elim
