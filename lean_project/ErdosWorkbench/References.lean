import Lean

/-!
Lean's server begins by reading an index of every reference on its search path, for an editor's "find references".
For Lean's own modules alone, that is 86 MB of JSON. None of our tools asks for a reference.
-/

namespace ErdosWorkbench

/-- Leaves the server no folder to read. Each file has a process of its own, which still finds its imports. -/
def skipReferences : IO Unit := do
  let some command := String.fromUTF8? (← IO.FS.readBinFile "/proc/self/cmdline") | return
  if (command.splitOn "\x00").contains "--server" then Lean.searchPathRef.set []

end ErdosWorkbench
