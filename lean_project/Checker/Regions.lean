import Lean

/-!
Saving a value to a file that a later process maps into memory, sharing whatever lies in the library's own files.

This needs Lean 4.33. For a toolchain on which it does not build, `NoRegions.lean` takes its place.
-/

namespace Checker.Regions
open Lean

abbrev Mapped := Array CompactedRegion

private def listOf (file : System.FilePath) : System.FilePath := file.addExtension "files"

/-- `key` picks the address at which the file is mapped, so files that are used together need different ones. -/
unsafe def save {α : Type} (file : System.FilePath) (key : Name) (value : α) (library : Mapped) : IO Unit := do
  Runtime.forget (← CompactedRegion.save file key value library none (allowClosures := true))

/-- The file must have been saved, by this very program, from a value of the type `α`. -/
unsafe def read {α : Type} (file : System.FilePath) (library : Mapped) : IO α :=
  return (← CompactedRegion.read (α := α) file library).1

unsafe def saveEnvironment (file : System.FilePath) (env : Kernel.Environment) : IO Unit := do
  save file `erdos.library env env.header.regions
  IO.FS.writeFile (listOf file) ("\n".intercalate (env.header.regions.toList.map (·.filePath.toString)))

/-- Each part of a module points into the parts before it, and into no other module. -/
unsafe def readEnvironment (file : System.FilePath) : IO (Kernel.Environment × Mapped) := do
  let mut library : Mapped := #[]
  let mut parts : Mapped := #[]
  let mut previous := ""
  for path in ← IO.FS.lines (listOf file) do
    let continues := path.endsWith ".server" || path.endsWith ".private" || previous == path ++ ".sig"
    let (_, region) ← CompactedRegion.read (α := ModuleData) path (if continues then parts else #[])
    parts := (if continues then parts else #[]).push region
    library := library.push region
    previous := path
  return (← read file library, library)

end Checker.Regions
