import ErdosWorkbench.EndOfFile
import ErdosWorkbench.Extract
import ErdosWorkbench.References
import ErdosWorkbench.Trial

/-!
A plug-in for the agent's `lean` and its language server. As a plug-in it adds no import, so a file means to the tools
exactly what it means to the checker. It runs beside the agent's code, and no verdict rests on it.
-/

namespace ErdosWorkbench
open Lean Elab Server

inductive Question
  | sorries
  | proved
  | goals (position : Position)
  | trial (position : Position) (tactic : String)
  | extract (position : Position) (name : String)
  | describe (name : String)
  | features (filters : String)
  | select (filters : String) (candidates : List String) (most : Nat)
  | entries (known : List String)
  deriving FromJson

structure Parameters where
  textDocument : Lsp.TextDocumentIdentifier
  question : Question
  deriving FromJson

instance : Lsp.FileSource Parameters := ⟨(Lsp.fileSource ·.textDocument)⟩

abbrev Document := FileWorker.EditableDocument

def commandAt (document : Document) (position : Position) : IO (Option Worked) := do
  let text := document.meta.text
  let some parsed := (RequestM.findCmdParsedSnap document (text.ofPosition position)).get | return none
  let some tree := parsed.elabSnap.infoTreeSnap.get.infoTree? | return none
  let snapshots := #[parsed.toSnapshot] ++ (Language.toSnapshotTree parsed.elabSnap).getAll
  let errors := (snapshots.flatMap (·.diagnostics.msgLog.toArray)).filter (·.severity == .error)
  return some { text, tree, errors, env := parsed.elabSnap.resultSnap.get.cmdState.env }

/-- Answers about each place at a position, and adds what is wrong with the declaration around it. -/
def atPosition {α : Type} [ToJson α] (document : Document) (position : Position) (ask : Place → IO α) : IO Json := do
  let some worked ← commandAt document position | return .null
  let places ← worked.placesAt position
  let gaps ← (places.head?.map (worked.gaps · document.meta.uri)).getD (pure #[])
  let errors ← worked.errors.mapM fun error => return json% {
    line: $(error.pos.line), last_line: $((error.endPos.getD error.pos).line), text: $(← error.data.toString) }
  return json% { answers: $(← places.mapM ask), errors: $(errors),
                 sorries: $((← sorriesOf worked.text worked.tree).map (·.1)),
                 gaps: $(gaps.map fun gap => json% { text: $(gap.text), line: $(gap.line), is_synthetic: $(gap.isSynthetic) }) }

def goalsOfSorries (document : Document) : IO Json := do
  let commands := document.cmdSnaps.waitAll.get.1.filter fun command => (command.stx.find? isASorry).isSome
  let sorries ← commands.toArray.flatMapM (sorriesOf document.meta.text ·.infoTree)
  toJson <$> sorries.mapM fun (position, place) =>
    return json% { line: $(position.line), column: $(position.column), goals: $(← place.run (showGoals place.goals)) }

def atTheLastCommand {α : Type} [ToJson α] (document : Document) (ask : TermElabM α) : IO Json := do
  let some last := document.cmdSnaps.waitAll.get.1.getLast? | return .null
  match ← (last.runTermElabM document.meta ask).toBaseIO with
  | .ok answer => return toJson answer
  | .error error => throw (.userError (← error.toMessageData.toString))

def answer (document : Document) : Question → IO Json
  | .proved => toJson <$> provedHere.get
  | .sorries => goalsOfSorries document
  | .goals position => atPosition document position fun place => place.run (showGoals place.goals)
  | .trial position tactic => atPosition document position (tryTactic · tactic document.meta.uri)
  | .extract position name => atPosition document position fun place => place.run (place.goals.head?.mapM (extract · name))
  | .describe name => atTheLastCommand document (describe name.toName)
  | .features filters => atTheLastCommand document (featuresOf filters)
  | .select filters candidates most => atTheLastCommand document (select filters candidates most)
  | .entries known => atTheLastCommand document (entriesOutside known)

def handle (parameters : Parameters) : RequestM (RequestTask Json) := do
  let document ← RequestM.readDoc
  RequestM.asTask do
    match ← (answer document parameters.question).toBaseIO with
    | .ok found => return json% { answer: $(found) }
    | .error error => return json% { refusal: $(toString error) }

builtin_initialize
  skipReferences
  addLinter linter
  registerLspRequestHandler "$/erdos/ask" Parameters Json handle

end ErdosWorkbench
