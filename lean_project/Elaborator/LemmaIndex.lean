module

public import Lean
import all Lean.Meta.Tactic.LibrarySearch

/-!
The index of a library's lemmas that `exact?` searches. Lean makes it anew in each process that needs it.

It is saved once for a library, and mapped by later processes. No check uses it.
-/

namespace Elaborator.LemmaIndex
open Lean Meta LibrarySearch LazyDiscrTree

public abbrev Lemma := Name × DeclMod

public structure Saved where
  tree : LazyDiscrTree Lemma
  /-- Those that match too much to be in the tree. -/
  general : Array Lemma

def context : Core.Context := { fileName := "Index.lean", fileMap := default, maxHeartbeats := 0 }

/-- The index holds free variables. With this prefix, they are none of a proof's. -/
def names (part : Name) : NameGenerator := { namePrefix := `_erdos_index ++ part }

def runOver {α : Type} (env : Environment) (action : MetaM α) : IO α :=
  return (← action.run'.toIO context { env, ngen := names `library }).1

public unsafe def save (library : Environment) (file : System.FilePath) : IO Unit := do
  let general ← runOver library getStarLemmas
  let some tree ← ext.get | throw (.userError "Lean has made no index")
  Runtime.forget (← CompactedRegion.save file `erdos.index { tree, general : Saved } #[] none)

/-- Adds entries to a tree after those that it has, as if their modules had been imported last. -/
def extend (tree : LazyDiscrTree Lemma) (added : PreDiscrTree Lemma) : LazyDiscrTree Lemma :=
  added.roots.fold (init := tree) fun { tries, roots } key place =>
    let entries := added.tries[place]!
    match roots[key]? with
    | some root => { roots, tries := tries.modify root (entries.foldl Trie.pushPending) }
    | none => { roots := roots.insert key tries.size, tries := tries.push (.node {} 0 {} entries) }

public unsafe def read (file : System.FilePath) : IO Saved :=
  return (← CompactedRegion.read file #[]).1

/-- Gives `exact?` the index of `env`. What is `saved` is that of `library`, over which `env` has imported the rest. -/
public def restore (saved : Saved) (library env : Environment) : IO Unit := do
  let added ← createImportedEnvironmentSeq context (names `added) env addImport
    library.header.modules.size env.header.modules.size
  unless added.errors.isEmpty do return  -- Lean reports them when it makes the index itself.
  let (general, tree) ← runOver env (extractKeys (extend saved.tree added.tree) droppedKeys)
  ext.set tree
  starLemmasExt.set (saved.general ++ general)

/--
Whether a file may search the library, and would make the same index. One that makes a definition reducible would not.
A file that does not suit loses only time.
-/
public def suits (text : String) : Bool :=
  ["exact?", "apply?", "try?", "hint", "observe"].any (fun word => text.contains word) && !text.contains "reducible"

end Elaborator.LemmaIndex
