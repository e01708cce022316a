import Checker.Modules
import Checker.Regions

/-!
The trusted library, loaded afresh or from a folder that holds it warm.

Only `storeLibrary` and `learn` write to such a folder. They see the library alone, and no statement or submission.
-/

namespace Checker
open Lean

/-- What is known of the library's constants from earlier processes. -/
structure Memory where
  /-- The axioms that each rests on. -/
  axioms : Std.HashMap Name (Array Name) := {}
  /-- An environment that the kernel built up from nothing, out of some of them. -/
  replayed : Option Kernel.Environment := none

/-- Written by the harness. -/
structure Imports where
  library : Array String
  /-- The challenge's modules that are imported, directly or not. -/
  challenge : Array String
  /-- The folder that holds `library` warm. -/
  warm : Option String
  deriving FromJson

structure Library where
  /-- The library alone. -/
  base : Kernel.Environment
  /-- With the challenge's modules too. -/
  env : Kernel.Environment
  memory : Memory := {}
  isWarm : Bool := false

private def libraryFile (folder : String) : System.FilePath := folder / "library"
private def memoryFile (folder : String) : System.FilePath := folder / "memory"

def storeLibrary (modules : Array String) (folder : String) : IO Unit := do
  let env ← load (#["Init"] ++ modules)
  unsafe Regions.saveOver (libraryFile folder) env env.header.regions

def mapLibrary (folder : String) : IO (Kernel.Environment × Regions.Mapped) :=
  unsafe Regions.readOver (libraryFile folder)

def readMemory (folder : String) (mapped : Regions.Mapped) : IO Memory := do
  unless ← (memoryFile folder).pathExists do return {}
  unsafe Regions.read (α := Memory) (memoryFile folder) mapped

def readWarm (folder : String) : IO (Kernel.Environment × Memory × Regions.Mapped) := do
  let (env, mapped) ← mapLibrary folder
  return (env, ← readMemory folder mapped, mapped)

def saveMemory (folder : String) (memory : Memory) (mapped : Regions.Mapped) : IO Unit :=
  unsafe Regions.save (memoryFile folder) `erdos.memory memory mapped

/-- Puts a constant in with no check, as importing its module would. -/
@[extern "lean_environment_add"]
private opaque insertConstant (env : Kernel.Environment) (info : ConstantInfo) : Kernel.Environment

/-- `base` with the challenge's modules, or nothing if two modules declare one name. -/
def Library.over (base : Kernel.Environment) (memory : Memory) (imports : Imports) : IO (Option Library) := do
  let mut env := base
  for info in ← imports.challenge.flatMapM (readConstants ·.toName) do
    if (env.find? info.name).isSome then return none
    env := insertConstant env info
  return some { base, env, memory, isWarm := imports.warm.isSome }

def openLibrary (imports : Imports) : IO Library := do
  let (base, memory) ← match imports.warm with
    | some folder => (fun (env, memory, _) => (env, memory)) <$> readWarm folder
    | none => pure (← load (#["Init"] ++ imports.library), ({} : Memory))
  if let some library ← Library.over base memory imports then return library
  -- Lean's own import knows when two modules may declare one name.
  let whole ← load (#["Init"] ++ imports.library ++ imports.challenge)
  return { base := whole, env := whole }

/-- Whether the library's constant `name`, with all that it rests on, has been replayed from nothing. -/
def Library.hasReplayed (library : Library) (name : Name) : Bool :=
  library.memory.replayed.any (·.find? name |>.isSome) && (library.base.find? name).isSome

end Checker
