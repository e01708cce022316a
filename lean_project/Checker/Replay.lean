import Checker.Terms

/-! Sends declarations through the kernel, theorems in parallel. -/

namespace Checker
open Lean

/-- Time and memory are limited from outside. -/
private def checking : Options := maxRecDepth.set (maxHeartbeats.set {} 0) 1000000000

def kernelAdd (env : Kernel.Environment) (declaration : Declaration) : Except Kernel.Exception Kernel.Environment :=
  env.addDecl checking declaration

/-- The limit that a kernel ran into, if that is why it stopped. -/
def limitOf? : Kernel.Exception → Option String
  | .deterministicTimeout | .interrupted => some "time_limit"
  | .excessiveMemory | .deepRecursion => some "memory_limit"
  | _ => none

def kernelFailure (name : Name) (error : Kernel.Exception) : Failure where
  reason := (limitOf? error).getD "kernel_error"
  message := return s!"The kernel did not accept {userName name}: {← (error.toMessageData {}).toString}"

/-- What a declaration says of each constant that it names: level parameters, type, and a body that matters. -/
private def contents : Declaration → List (ConstantVal × Option Expr)
  | .axiomDecl v | .thmDecl v => [(v.toConstantVal, none)]
  | .defnDecl v | .opaqueDecl v => [(v.toConstantVal, v.value)]
  | .mutualDefnDecl all => all.map fun v => (v.toConstantVal, v.value)
  | .inductDecl levelParams _ types _ => types.flatMap fun { name, type, ctors } =>
    ({ name, levelParams, type }, none) :: ctors.map fun { name, type } => ({ name, levelParams, type }, none)
  | .quotDecl => []

private def isSafe : Declaration → Bool
  | .axiomDecl v | .opaqueDecl v => !v.isUnsafe
  | .defnDecl v => v.safety == .safe
  | .inductDecl _ _ _ isUnsafe => !isUnsafe
  | .mutualDefnDecl _ => false
  | .thmDecl _ | .quotDecl => true

/-- Whether `env` already has all of `declaration`, as it does with lemmas that Lean generates on demand. -/
private def repeats (env : Kernel.Environment) (declaration : Declaration) : Bool :=
  (contents declaration).all fun (new, body?) => (env.find? new.name).any fun old =>
    let equal (a b : Expr) :=
      let both := overlay a b
      both.agrees old.levelParams new.levelParams && both.names.all fun (m, n) => m == n
    let sameKind := match declaration, old with
      | .axiomDecl _, .axiomInfo _ | .thmDecl _, .thmInfo _ | .defnDecl _, .defnInfo _
      | .opaqueDecl _, .opaqueInfo _ | .inductDecl .., .ctorInfo _ => true
      | .inductDecl _ _ types _, .inductInfo type =>
        types.any fun { name, ctors, .. } => name == type.name && ctors.map (·.name) == type.ctors
      | _, _ => false
    sameKind && equal old.type new.type && body?.all fun body => (bodyOf old).any (equal · body)

/--
Adds `declarations` to `env` in order, and returns the result with the names that are new.

Each theorem is checked by a task of its own against the environment before it, so nothing can rest on itself or on
what comes later. The function returns only when every task has succeeded.
-/
def replay (env : Kernel.Environment) (declarations : Array Declaration) :
    Check (Kernel.Environment × Array Name) := do
  let mut env := env
  let mut added := #[]
  let mut tasks : Array (Task (Option Failure)) := #[]
  for declaration in declarations do
    let names := (contents declaration).map (·.1.name)
    let name := names.headD ``Quot
    unless isSafe declaration do
      fail "unsafe" s!"The proof uses {userName name}, which is unsafe or partial."
    if let some taken := (name :: names).find? (env.find? · |>.isSome) then
      if repeats env declaration then continue
      fail "redefinition" s!"The submission declares its own {userName taken}, but that name is taken. Rename it."
    let before := env
    let result ← if declaration matches .thmDecl _ then
        tasks := tasks.push <| Task.spawn fun _ => match kernelAdd before declaration with
          | .ok _ => none
          | .error error => some (kernelFailure name error)
        pure (before.addDecl notChecking declaration)
      else pure (kernelAdd before declaration)
    match result with
    | .ok after => env := after
    | .error error => throw (kernelFailure name error)
    added := added ++ names
  for task in tasks do
    if let some failure := task.get then throw failure
  return (env, added)

end Checker
