module

public import Lean
import all Lean.CompactedRegion

/-!
Saving a value to a file that a later process maps into memory, sharing whatever lies in the library's own files.

This needs Lean 4.33. For a toolchain on which it does not build, `NoRegions.lean` takes its place.
-/

namespace Checker.Regions
open Lean

public abbrev Mapped := Array CompactedRegion

@[extern "erdos_add_lazy_file"] opaque addLazyFile (path : @& String) (start size : USize) : IO Unit
@[extern "erdos_hold_addresses"] opaque holdAddresses : IO Bool

/-- How large a file at this address could be before it met one of the library's. -/
def roomAt (address : USize) (library : Mapped) : USize :=
  library.foldl (init := 0 - address) fun room region =>
    if region.baseAddr + region.size ≤ address then room
    else if region.baseAddr ≤ address then 0
    else min room (region.baseAddr - address)

/-- A key picks a file's address, and Lean refuses a file that overlaps the library. This finds one with much room. -/
unsafe def roomyKey (scratch : System.FilePath) (name : Name) (library : Mapped) : IO Name := do
  let rooms ← (Array.range 8).mapM fun number => do
    discard (CompactedRegion.save scratch (name.num number) (some number) #[] none)
    let (_, trial) ← CompactedRegion.read (α := Option Nat) scratch #[]
    let room := roomAt trial.baseAddr library
    Runtime.forget trial
    return (room, name.num number)
  return (rooms.qsort (·.1 > ·.1))[0]!.2

/-- Files that are used together need different names. -/
public unsafe def save {α : Type} (file : System.FilePath) (name : Name) (value : α) (library : Mapped) : IO Unit := do
  Runtime.forget (← CompactedRegion.save file (← roomyKey file name library) value library none (allowClosures := true))

/-- The file must have been saved, by this very program, from a value of the type `α`. -/
public unsafe def read {α : Type} (file : System.FilePath) (library : Mapped) : IO α :=
  return (← CompactedRegion.read (α := α) file library).1

def listOf (file : System.FilePath) : System.FilePath := file.addExtension "files"

/-- The path of the first of the parts that belong together. Each points into those before it, and into no others. -/
def firstPart (region : CompactedRegion) : String :=
  [".server", ".private", ".sig"].foldl (fun path (ending : String) => (path.dropSuffix ending).copy) region.filePath.toString

/-- Two modules can have overlapping addresses. Lean then copies one, whose files no longer hold what is in memory. -/
def asInTheirFiles (regions : Array CompactedRegion) : Mapped :=
  let moved := Std.HashSet.ofArray ((regions.filter (!·.isMemoryMapped)).map firstPart)
  regions.filter fun region => !moved.contains (firstPart region)

/-- Saves a value that points into the `regions` of a library that this process has imported. -/
public unsafe def saveOver {α : Type} (file : System.FilePath) (value : α) (regions : Array CompactedRegion) : IO Unit := do
  let library ← (asInTheirFiles regions).mapM fun region => return { region with filePath := ← IO.FS.realPath region.filePath }
  if 2 * library.size < regions.size then throw (.userError "this machine cannot map modules at their addresses")
  save file `erdos.library value library
  save (listOf file) `erdos.files library library

unsafe def mapAll (listed : Mapped) : IO Mapped := do
  let mut library : Mapped := #[]
  let mut parts : Mapped := #[]
  for wanted in listed do
    unless parts.all (firstPart · == firstPart wanted) do parts := #[]
    let (_, region) ← CompactedRegion.read (α := ModuleData) wanted.filePath parts
    parts := parts.push region
    library := library.push region
  return library

/--
Reads what `saveOver` saved. A process can do so once.
The library's files are mapped when they are first read, unless something of this process lies in the place of one.
-/
public unsafe def readOver {α : Type} (file : System.FilePath) : IO (α × Mapped) := do
  let (listed, list) ← CompactedRegion.read (α := Mapped) (listOf file) #[]
  unless list.isMemoryMapped do throw (.userError "the list of the library's files cannot be mapped")
  for region in listed do addLazyFile region.filePath.toString region.baseAddr region.size
  let library ← if ← holdAddresses then pure listed else mapAll listed
  return (← read file library, library)

end Checker.Regions
