import Lean

/-! This is built in place of `LemmaIndex.lean` where that does not build. Lean then makes the index in each process. -/

namespace Elaborator.LemmaIndex
open Lean

abbrev Saved := Unit

private def unsupported {α : Type} : IO α := throw (.userError "this toolchain cannot save the index")

unsafe def save (_ : Environment) (_ : System.FilePath) : IO Unit := unsupported
unsafe def read (_ : System.FilePath) : IO Saved := unsupported
def restore (_ : Saved) (_ _ : Environment) : IO Unit := unsupported
def suits (_ : String) : Bool := false

end Elaborator.LemmaIndex
