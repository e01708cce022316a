import Lean

/-! This is built in place of `Regions.lean` where that does not build. The harness then never asks for it. -/

namespace Checker.Regions
open Lean

abbrev Mapped := Array Unit

private def unsupported {α : Type} : IO α := throw (.userError "this toolchain cannot save a loaded library")

unsafe def save {α : Type} (_ : System.FilePath) (_ : Name) (_ : α) (_ : Mapped) : IO Unit := unsupported
unsafe def read {α : Type} (_ : System.FilePath) (_ : Mapped) : IO α := unsupported
unsafe def saveOver {α β : Type} (_ : System.FilePath) (_ : α) (_ : Array β) : IO Unit := unsupported
unsafe def readOver {α : Type} (_ : System.FilePath) : IO (α × Mapped) := unsupported

end Checker.Regions
