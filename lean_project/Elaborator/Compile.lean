import Checker.Regions
import Elaborator.Layers

/-! Compiling a file from a snapshot of its library, as `lean` would compile it from nothing. -/

namespace Elaborator
open Lean Elab

/-- Lean as it was saved after a header. Written by the harness. -/
structure Snapshot where
  header : String
  file : String
  /-- Those with which it was made. -/
  options : Array (String × String)
  /-- The file that holds the index of its lemmas. -/
  index : Option String
  deriving FromJson

/-- Written by the harness. -/
structure Source where
  path : String
  options : Array (String × String)
  deriving FromJson

/-- Options as `lean -Dweak.NAME=VALUE` leaves them, with the defaults of its command line. -/
def unparsed (options : Array (String × String)) : Options :=
  let given := options.foldl (init := Options.empty) fun all (name, value) => all.set (`weak ++ name.toName) value
  Elab.async.set (internal.cmdlineSnapshots.set given true) true

/-- What a snapshot's file holds. -/
private structure Saved where
  env : Environment
  /-- The numbers of the modules that have initializers. -/
  initializing : Array Nat

/-- The level with which `lean` imports. -/
private def trustLevel : UInt32 := 1024

def Snapshot.save (snapshot : Snapshot) : IO Unit := do
  unsafe enableInitializersExecution
  let some env ← runFrontend snapshot.header (unparsed snapshot.options) "Header.lean" `Header trustLevel
    | throw (.userError "the header does not load")
  unsafe Checker.Regions.saveOver snapshot.file { env, initializing := getRegularInitAttrModIdxs env : Saved } env.header.regions

/-- The environment already holds what initializers add to it. They run again for the variables that they set. -/
def Snapshot.load (snapshot : Snapshot) : IO Environment := do
  let (saved, _) ← unsafe Checker.Regions.readOver (α := Saved) snapshot.file
  unsafe enableInitializersExecution
  withImporting (unsafe runInitAttrsForModules saved.env saved.initializing (unparsed snapshot.options))
  unsafe enableInitializersExecution
  return saved.env

def hasHeader (env : Environment) (header : HeaderSyntax) : Bool :=
  header.imports == env.header.imports && header.isModule == env.header.isModule

private def finalEnvironment (first : Language.Lean.CommandParsedSnapshot) : Environment := Id.run do
  let mut last := first
  repeat
    let some next := last.nextCmdSnap? | break
    last := next.get
  return last.elabSnap.resultSnap.get.cmdState.env

/--
Prints Lean's messages about the file, and returns what it declares if none is an error.
`importing` gives the environment after a header. An error in it is one of the file's.
-/
def compile (source : Source) (module : Name) (text : String) (json : Bool)
    (importing : HeaderSyntax → IO Environment) : IO (Option Environment) := do
  let input := Parser.mkInputContext text source.path
  let (header, parserState, headerMessages) ← Parser.parseHeader input
  if headerMessages.hasErrors then
    headerMessages.forM (report · json)
    return none
  let env ← match ← (importing header).toBaseIO with
    | .ok env => unsafe withImportOptions (env.setMainModule module) (unparsed source.options)
    | .error error =>
      let pos := input.fileMap.toPosition (HeaderSyntax.startPos header)
      report { fileName := source.path, pos, data := toString error } json
      return none
  let options ← Language.Lean.reparseOptions (unparsed source.options)
  let start := HeaderSyntax.startPos header
  let objections := checkDeprecatedImports env (HeaderSyntax.imports header) options input start {} header
    |> checkModuleNamePortability module input start
  objections.forM (report · json)
  if objections.hasErrors then return none
  let first := (← Language.Lean.processCommands input parserState (Command.mkState env {} options) none).get
  let hasErrors ← (Language.toSnapshotTree first).runAndReport options json
  Runtime.forget first
  return if hasErrors then none else some (finalEnvironment first)
where
  report (message : Message) (json : Bool) : IO Unit := do
    if json then IO.println (← message.toJson).compress else IO.print (← message.toString)

end Elaborator
