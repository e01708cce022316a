import Checker.Describe
import Checker.Exporting
import Checker.Fork
import Checker.Learn
import Checker.Lemmas

/-!
`checker COMMAND JSON`, where the absolute path of a file may stand for the JSON.
Every command but `serve` and the three that export ends with a line of JSON: its answer, or `reason` and `message`.
-/

namespace Checker
open Lean

/-- Untrusted: it opens the submitter's compiled files. Writes what the possible answers rest on in those modules. -/
def exportAnswers (modules theorems holes : Array String) (termsInAPart : Nat) : IO Unit := do
  writeInParts (← IO.getStdout) termsInAPart (answersIn (← modules.mapM (readConstants ·.toName)) theorems holes)

/-- Untrusted. Writes what `names` rest on in those modules, in one part, which is how a statement is read. -/
def exportStatement (modules names : Array String) : IO Unit := do
  write (← IO.getStdout) (answersIn (← modules.mapM (readConstants ·.toName)) #[] names).flatten

/-- A second opinion from this toolchain's kernel on a closure that another toolchain wrote. -/
def replayFile (file : String) : Check Json := do
  let { declarations, .. } ← liftExcept (Export.parse (← IO.FS.readBinFile file))
  discard (replayFromNothing declarations)
  return json% { replayed: $(declarations.size) }

private def say (result : Json) : IO Unit := do
  IO.println result.compress
  (← IO.getStdout).flush

private def answer (check : Check Json) : IO Unit := do
  match ← check.run with
  | .ok result => say result
  | .error { reason, message, shown, chain } =>
    say (json% { reason: $reason, message: $(← message), chain: $chain, shown: $(← shortExport (shown ())) })

/-- When certifying, the findings come on a line of their own, so that they outlive a limit. -/
private def verifyAndCertify (request : Request) (library : Library) (statement : Array ConstantInfo)
    (submission : IO.FS.Handle) : Check Json := do
  let verified ← verify request library statement submission fun progress => say (json% { progress: $progress })
  unless request.certify do return verified.findings
  say verified.findings
  certify library verified request.closureFile

private def verifyFiles (request : Request) : Check Json := do
  let library ← openLibrary request.imports
  let statement ← match request.statementFile with
    | some file => (·.2) <$> readStatement library.env (← IO.FS.readBinFile file)
    | none => readConstants request.challenge.toName
  verifyAndCertify request library statement (← IO.FS.Handle.mk request.exportFile .read)

private def describeModule (module : String) (imports : Imports) : Check Json := do
  let { env, memory, .. } ← openLibrary imports
  describe env memory (← imports.challenge.flatMapM (readConstants ·.toName)) (← readConstants module.toName)

/-- What a forked child starts from. -/
private structure Prepared where
  library : Library
  /-- The constants of a trusted statement, if the parent serves one. -/
  statement : Option (Array ConstantInfo)

/-- A forked child describes an exported statement, or verifies a submission if it has a request. -/
private def forkedStep (prepared : Prepared) (json : Json) (files : Fork.Files) : IO Unit := do
  let library := prepared.library
  let request? : Option Request ← IO.ofExcept (fromJson? json)
  discard (IO.setStdout (.ofHandle files.answer))
  answer do
    let (env, statement) ← match prepared.statement with
      | some statement => pure (library.env, statement)
      | none => readStatement library.env (← files.statement.readBinToEnd)
    let some request := request? | describe env library.memory statement statement
    verifyAndCertify request library statement files.submission

/-- Written by the harness. -/
private structure Parent where
  imports : Imports
  /-- The root module of a trusted statement. Without one, each child is given an exported statement. -/
  challenge : Option String
  mostBytesInAFile : Nat
  deriving FromJson

/-- The parent maps the warm library. Each child reads the memory itself, since that grows, and a trusted statement. -/
def serve (request : Json) : IO Unit := do
  let { imports, challenge, mostBytesInAFile } : Parent ← IO.ofExcept (fromJson? request)
  let some folder := imports.warm | throw (.userError "a parent needs a warm library")
  let prepare := fun (base, mapped) _ => do
    let some library ← Library.over base (← readMemory folder mapped) imports
      | throw (.userError "the statement must be imported with its library")
    return { library, statement := ← challenge.mapM (readConstants ·.toName) : Prepared }
  Fork.serve mostBytesInAFile (mapLibrary folder) prepare forkedStep

def run (command : String) (request : Json) : IO Unit := do
  let field {α : Type} [FromJson α] (key : String) : IO α := IO.ofExcept (request.getObjValAs? α key)
  match command with
  | "describe" => answer (describeModule (← field "module") (← field "imports"))
  | "export" => exportAnswers (← field "modules") (← field "theorems") (← field "holes") (← field "termsInAPart")
  | "export-statement" => exportStatement (← field "modules") (← field "names")
  | "verify" => answer (verifyFiles (← IO.ofExcept (fromJson? request)))
  | "replay" => answer (replayFile (← field "file"))
  | "store" =>
    storeLibrary (← field "modules") (← field "folder")
    say (json% { stored: true })
  | "learn" => answer (learn (← field "folder") (← field "out") (← field "names") (← field "replays"))
  | "export-lemmas" => exportLemmas (← field "modules") (← field "names")
  | "lemmas" => answer (confirmLemmas (← field "imports") (← field "axioms") (← field "names") (← field "file"))
  | _ => throw (.userError s!"unknown command {command}")

end Checker

def main (arguments : List String) : IO UInt32 := do
  let [command, request] := arguments | throw (.userError "usage: checker COMMAND JSON")
  Lean.searchPathRef.set (← Lean.addSearchPathFromEnv [])
  let request ← if request.startsWith "/" then IO.FS.readFile request else pure request
  let request ← IO.ofExcept (Lean.Json.parse request)
  if command == "serve" then Checker.serve request
  -- On a thread of its own, whose stack is larger than the main thread's.
  IO.ofExcept (← IO.asTask (prio := .dedicated) (Checker.run command request)).get
  -- After a rejection, the kernel may still be busy with other theorems.
  IO.Process.forceExit 0
