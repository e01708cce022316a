import Checker.Exporting
import Checker.Fork
import Elaborator.Compile
import Elaborator.LemmaIndex

/-!
`elaborator serve JSON` is a parent that has loaded one header. Its children each compile one module and export it.
`elaborator serve-scratch JSON` is a parent for the screen. Its children each import a trusted statement first.
`elaborator once JSON` compiles one file, which may import further modules over the snapshot's.
`elaborator snapshot JSON` saves a snapshot, and `elaborator index JSON FILE` the index of its lemmas.

All run the library's initializers, and compiling runs the module's code. A proof's export is not believed.
A statement's export is what its proofs are judged against, as its compiled module would be.
-/

namespace Elaborator
open Lean Elab Checker

/-- Written by the harness. -/
structure Parent where
  snapshot : Snapshot
  /-- The header of its children's files. Beyond the snapshot's, it can import a trusted statement. -/
  header : String
  mostBytesInAFile : Nat
  deriving FromJson

structure Step extends Source where
  module : String
  /-- The targets whose answers are exported. With none, the whole module is. -/
  theorems : Option (Array String)
  holes : Array String
  termsInAPart : Nat
  deriving FromJson

/-- Written by the harness, or in an agent's sandbox by its `lean`. -/
structure Once extends Source where
  snapshot : Snapshot
  json : Bool
  /-- Where the compiled module is written. -/
  output : Option String
  plugin : Option String
  /-- The command that takes its place if the snapshot does not load. -/
  cold : Option (Array String)
  deriving FromJson

private def importing (snapshot : Snapshot) (library : Environment) (header : HeaderSyntax) : IO Environment := do
  if hasHeader library header then return library
  unsafe importOver library header.imports (← readLayers library header.imports) (unparsed snapshot.options)

/-- A misfit is the caller's mistake, so it must not be reported as an error of the file's. -/
private def headerOf (text : String) (fits : HeaderSyntax → Bool) : IO HeaderSyntax := do
  let (header, _, _) ← Parser.parseHeader (Parser.mkInputContext text "Header.lean")
  unless fits header do throw (.userError "the header does not fit the loaded library")
  return header

private def canBeOver (library : Environment) (header : HeaderSyntax) : Bool :=
  library.header.isModule == header.isModule

private def restoreIndex (snapshot : Snapshot) (saved : LemmaIndex.Saved) (library env : Environment) : IO Unit := do
  LemmaIndex.restore saved library (← unsafe withImportOptions env (unparsed snapshot.options))

private def Parent.load (parent : Parent) : IO Environment := do
  let library ← parent.snapshot.load
  importing parent.snapshot library (← headerOf parent.header (canBeOver library))

/-- Writes Lean's messages as `lean --json` does. If none is an error, it writes the export too. -/
private def forkedStep (loaded : Environment) (json : Json) (files : Fork.Files) : IO Unit := do
  let step : Step ← IO.ofExcept (fromJson? json)
  let text ← files.submission.readToEnd
  discard (headerOf text (hasHeader loaded))
  discard (IO.setStdout (.ofHandle files.answer))
  let some env ← compile step.toSource step.module.toName text (json := true) (fun _ => pure loaded) | return
  let own := env.toKernelEnv.constants.foldStage2 (fun all _ info => all.push info) #[]
  let out := IO.FS.Stream.ofHandle files.exported
  match step.theorems with
  | some theorems => writeInParts out step.termsInAPart (answersIn #[own] theorems step.holes)
  | none => write out (wholeModule own)

/-- Written by the harness. Its children compile throwaway files, whose headers may differ. -/
structure ScratchParent where
  snapshot : Snapshot
  mostBytesInAFile : Nat
  deriving FromJson

private def ScratchParent.serve (parent : ScratchParent) : IO Unit := do
  let snapshot := parent.snapshot
  let load := do return (← snapshot.load, ← snapshot.index.mapM fun file : String => unsafe LemmaIndex.read file)
  let prepare := fun (library, index) trusted => do
    searchPathRef.modify (trusted :: ·)
    let header ← headerOf (← IO.FS.readFile (trusted / "header")) (canBeOver library)
    return (library, index, header, ← readLayers library header.imports)
  Fork.serve parent.mostBytesInAFile load prepare fun (library, index, header, layers) json files => do
    -- Importing can run the statement's code, so it waits until the child is confined.
    let env ← if hasHeader library header then pure library
      else unsafe importOver library header.imports layers (unparsed snapshot.options)
    if let some saved := index then restoreIndex snapshot saved library env
    let source : Source ← IO.ofExcept (fromJson? json)
    let text ← files.submission.readToEnd
    discard (headerOf text (hasHeader env))
    -- What was said before a time limit still counts.
    let out := IO.FS.Stream.ofHandle files.answer
    discard (IO.setStdout { out with putStr := fun said => out.putStr said *> out.flush })
    discard (compile source (moduleOf source.path) text (json := true) (fun _ => pure env))
where
  moduleOf (path : System.FilePath) : Name := .mkSimple (path.fileStem.getD "_stdin")

/-- Returns the exit status that `lean` would have. -/
private def Once.run (once : Once) : IO UInt8 := do
  if let some plugin := once.plugin then withImporting (loadPlugin plugin)
  let library ← try once.snapshot.load catch error =>
    let some (cmd :: args) := once.cold.map (·.toList) | throw error
    return (← (← IO.Process.spawn { cmd, args := args.toArray }).wait).toUInt8
  let text ← IO.FS.readFile once.path
  discard (headerOf text (canBeOver library))
  let module ← try moduleNameOfFileName once.path none catch _ => pure `_stdin
  let afterHeader (header : HeaderSyntax) : IO Environment := do
    let env ← importing once.snapshot library header
    if let some file := once.snapshot.index.filter fun _ => LemmaIndex.suits text then
      restoreIndex once.snapshot (← unsafe LemmaIndex.read file) library env
    return env
  let some env ← compile once.toSource module text once.json afterHeader | return 1
  if let some output := once.output then writeModule env output
  return 0

end Elaborator

open Lean Elaborator in
def main (arguments : List String) : IO Unit := do
  searchPathRef.set (← addSearchPathFromEnv [])
  match arguments with
  | ["serve", json] =>
    let parent : Parent ← IO.ofExcept (Json.parse json >>= fromJson?)
    Checker.Fork.serve parent.mostBytesInAFile parent.load (fun loaded _ => pure loaded) forkedStep
  | ["serve-scratch", json] =>
    let parent : ScratchParent ← IO.ofExcept (Json.parse json >>= fromJson?)
    parent.serve
  | ["once", json] =>
    let once : Once ← IO.ofExcept (Json.parse json >>= fromJson?)
    let status ← once.run
    (← IO.getStdout).flush
    IO.Process.forceExit status
  | ["snapshot", json] =>
    let snapshot : Snapshot ← IO.ofExcept (Json.parse json >>= fromJson?)
    snapshot.save
    IO.Process.forceExit 0
  | ["index", json, file] =>
    let snapshot : Snapshot ← IO.ofExcept (Json.parse json >>= fromJson?)
    unsafe LemmaIndex.save (← snapshot.load) file
    IO.Process.forceExit 0
  | _ => throw (.userError "usage: elaborator serve|serve-scratch|once|snapshot|index JSON")
