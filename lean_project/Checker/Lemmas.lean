import Checker.Verify

/-! Which lemmas of an unfinished submission hold. No verdict rests on this. -/

namespace Checker
open Lean

private def endingsOf (names : Array String) (name : Name) : Array String :=
  names.filter (·.toName.isSuffixOf (userName name))

/-- Untrusted, like `exportAnswers`. -/
def exportLemmas (modules names : Array String) : IO Unit := do
  let constants ← modules.flatMapM (readConstants ·.toName)
  let lemmas := constants.filter fun info => info matches .thmInfo _ && !(endingsOf names info.name).isEmpty
  write (← IO.getStdout) (closure (byName constants).get? (lemmas.map (·.name)))

/-- Replays an export over the library, and lists those of `names` that rest on `axioms` alone. -/
def soundLemmas (imports axioms names : Array String) (file : String) : Check Json := do
  let library ← load (#["Init"] ++ imports)
  let submission ← liftExcept (Export.parse (← IO.FS.readBinFile file))
  liftExcept (screen library submission)
  let (env, added) ← replay library submission.declarations
  let isSound (name : Name) := env.find? name matches some (.thmInfo _) &&
    (axiomsOf env #[name]).toOption.any (·.all (axioms.contains ·.name.toString))
  let sound := added.flatMap fun name =>
    let endings := endingsOf names name
    if !endings.isEmpty && isSound name then endings else #[]
  return json% { sound: $sound }

end Checker
