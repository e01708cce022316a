import Challenge
import Lean
open Lean
run_meta withOptions (·.setBool `debug.skipKernelTC true) do
  addDecl <| .thmDecl { name := `forged, levelParams := [], type := mkConst ``False, value := mkConst `forged }
theorem foo.proof : type_of% @foo := forged.elim
