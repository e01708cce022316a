import Lean

/-!
A parent that has loaded a library, and forks a confined child for each step of a check. `fork.c` has the confinement.

The harness puts a step's files in `/in` and takes its results from `/out`. Their names hold the child's number, so
that a file system which caches names cannot give it an earlier step's. The parent reads none of them.
-/

namespace Checker.Fork
open Lean

@[extern "erdos_stop_workers"] private opaque stopWorkers : IO Unit
@[extern "erdos_become_child"] private opaque becomeChild : IO Nat
@[extern "erdos_confine"] private opaque confine (mostBytesInAFile : USize) : IO Unit

/-- All that a child can read or write, but for the modules on its search path. -/
structure Files where
  request : IO.FS.Handle
  /-- A statement's export, for the verifier. -/
  statement : IO.FS.Handle
  /-- A source file for the elaborator, or its export for the verifier. -/
  submission : IO.FS.Handle
  answer : IO.FS.Handle
  exported : IO.FS.Handle

/-- The status of a child that has done its step. After any other, the harness does the step without forking. -/
private def finished : UInt8 := 40

private def threadCount : IO Nat :=
  return (← System.FilePath.readDir "/proc/self/task").size

/-- A thread that is still ending could hold a lock, which no child could then take. -/
private def awaitThreads (count : Nat) : IO Unit := do
  for _ in List.range 1000 do
    if (← threadCount) ≤ count then return
    IO.sleep 10
  throw (.userError "the library has left a thread running")

private def runChild {β : Type} (number mostBytesInAFile : Nat) (prepare : System.FilePath → IO β)
    (step : β → Json → Files → IO Unit) : IO Unit := do
  let prepared ← prepare s!"/in/{number}.trusted"
  let files : Files := {
    request := ← IO.FS.Handle.mk s!"/in/{number}.request" .read
    statement := ← IO.FS.Handle.mk s!"/in/{number}.statement" .read
    submission := ← IO.FS.Handle.mk s!"/in/{number}.submission" .read
    answer := ← IO.FS.Handle.mk s!"/out/{number}.answer" .write
    exported := ← IO.FS.Handle.mk s!"/out/{number}.exported" .write }
  unless (← threadCount) == 1 do throw (.userError "a second thread would not be confined")
  confine mostBytesInAFile.toUSize
  let request ← IO.ofExcept (Json.parse (← files.request.readToEnd))
  -- On a thread of its own, whose stack is as large as in a process that is not forked.
  IO.ofExcept (← IO.asTask (prio := .dedicated) (step prepared request files)).get
  files.answer.flush
  files.exported.flush

/--
Runs `load` once. Each child then runs `prepare`, is confined, and runs `step`.
`prepare` may read trusted files, and is given the folder of those that belong to its step.
This must be called before any task has been started.
-/
def serve {α β : Type} (mostBytesInAFile : Nat) (load : IO α) (prepare : α → System.FilePath → IO β)
    (step : β → Json → Files → IO Unit) : IO Unit := do
  let idle ← threadCount
  let loaded ← load
  Runtime.forget loaded
  stopWorkers
  awaitThreads idle
  let number ← becomeChild
  -- A child must not return, since the thread that would end its process was not forked with it.
  match ← (runChild number mostBytesInAFile (prepare loaded) step).toBaseIO with
  | .ok () => IO.Process.forceExit finished
  | .error _ => IO.Process.forceExit 1

end Checker.Fork
