import Checker.Failure

/-! Reading compiled modules. No extension is loaded and no initializer is run. -/

namespace Checker
open Lean

/-- A module's own constants, private ones included, in the file's order. Its imports are not read. -/
def readConstants (module : Name) : IO (Array ConstantInfo) := do
  let file ← findOLean module
  let parts := #[file, file.addExtension "server", file.addExtension "private"]
  let parts ← readModuleDataParts (if ← parts.allM (·.pathExists) then parts else #[file])
  return (parts.back?.map (·.1.constants)).getD #[]

def byName (constants : Array ConstantInfo) : Std.HashMap Name ConstantInfo :=
  constants.foldl (fun table info => table.insertIfNew info.name info) {}

def load (modules : Array String) : IO Kernel.Environment :=
  return (← importModules (modules.map ({ module := ·.toName })) {} (leakEnv := true)).toKernelEnv

/-- The names under which a submission may answer `target`, and whether each refutes it. -/
def answersTo (target : Name) : List (Name × Bool) :=
  [(target.str "proof", false), (target, false), (target.str "disproof", true)]

end Checker
