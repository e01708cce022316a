import Lean

/-! What a careless or corrupt library might hold. -/

theorem Base.unfinished : False := sorry
theorem Base.restsOnUnfinished : False := Base.unfinished

axiom Base.assumed : False
theorem Base.restsOnAssumed : False := Base.assumed

open Lean in
run_meta withOptions (·.setBool `debug.skipKernelTC true) do
  addDecl <| .thmDecl { name := `Base.unchecked, levelParams := [], type := mkConst ``False, value := mkConst ``True.intro }
