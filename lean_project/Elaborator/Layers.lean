module

public import Lean
import all Lean.Environment
import all Lean.Namespace
import Elaborator.Arrays

/-!
Importing a few more modules into a library that is already loaded. Lean itself can only import everything anew.

The result is what Lean's own import gives. It reaches into Lean's private fields, so a toolchain on which it does not
build compiles every file cold.
A statement is compiled from a snapshot of its very header, so of this file only `withImportOptions` is trusted.
-/

namespace Elaborator
open Lean

/-- Reads the modules beneath `imports` that `library` lacks, each after its own imports. -/
partial def readMissing (library : Environment) (imports : Array Import) :
    StateRefT NameSet (StateRefT (Array ImportedModule) IO) Unit := do
  for wanted in imports do
    if (library.getModuleIdx? wanted.module).isSome || (← get).contains wanted.module then continue
    modify (·.insert wanted.module)
    let found : ImportedModule := { wanted with
      importAll := true, isExported := false, irPhases := .all, hasData := true, needsIRTrans := false
      parts := ← readModuleDataPartsOfMod wanted.module
      irParts := ← readIRPartsOfMod wanted.module }
    let some data := found.mainModule? | throw (.userError s!"missing data file for module {wanted.module}")
    readMissing library data.imports
    modifyThe (Array ImportedModule) (·.push found)

/--
Reads as much of each further module as a `module` sees, which Lean's own import works out.
The library's header must name each of its modules that those import, with all that they ask of it. Lean is told that
these are loaded in full, so it stops there.
-/
def readVisible (library : Environment) (imports : Array Import) : IO (Array ImportedModule) := do
  let mut loaded : Std.HashMap Name ImportedModule := {}
  for named in library.header.imports do
    let data? := library.getModuleIdx? named.module >>= (library.header.moduleData[·.toNat]?)
    let parts := data?.toArray.zip library.header.regions
    loaded := loaded.insert named.module { named with
      importAll := true, isExported := true, irPhases := .all, hasData := true, needsIRTrans := true
      parts, irParts := parts }
  let (_, state) ← (importModulesCore imports (globalLevel := .exported)).run { moduleNameMap := loaded }
  return state.moduleNames.filterMap (state.moduleNameMap[·]?)

/-- One further module, with the data that serves each of Lean's three tables of extensions. -/
public structure Layer where
  private imported : ImportedModule
  private main : ModuleData
  private ir : ModuleData

def Layer.of (imported : ImportedModule) : Option Layer :=
  return { imported, main := ← imported.mainModule?, ir := ← imported.irData? }

/-- Adds the layers' constants and lists their modules. Two modules may prove the same theorem, as in any import. -/
unsafe def addConstants (base : Kernel.Environment) (imports : Array Import) (layers : Array Layer) :
    IO Kernel.Environment := do
  let added := layers.map (·.imported.toEffectiveImport)
  let modules := base.header.modules ++ added
  let mut constants := copyMap base.constants.map₁
  let mut moduleOf := copyMap base.const2ModIdx
  for layer in layers, index in base.header.modules.size...* do
    for info in layer.main.constants do
      if let some earlier := constants[info.name]? then
        unless subsumesInfo constants info earlier do
          if subsumesInfo constants earlier info then continue
          throwAlreadyImported { moduleNames := modules.map (·.module) } moduleOf index info.name
      constants := constants.insert info.name info
      moduleOf := moduleOf.insertIfNew info.name index
    for name in layer.ir.extraConstNames do
      moduleOf := moduleOf.insertIfNew name index
  return { base with
    constants := SMap.fromHashMap (finishMap base.constants.map₁ constants) false
    const2ModIdx := finishMap base.const2ModIdx moduleOf
    header := {
      trustLevel := base.header.trustLevel, isModule := base.header.isModule, imports, modules
      moduleName2Idx := insertInto base.header.moduleName2Idx <| (added.map (·.module)).zipIdx base.header.modules.size
      moduleData := appendTo base.header.moduleData (layers.map (·.main))
      regions := base.header.regions ++ layers.flatMap fun layer =>
        (layer.imported.parts ++ layer.imported.irParts).map (·.2) } }

/-- Adds the constants that a `module` may use in what it exports. `addConstants` has refused any clash. -/
unsafe def addPublicConstants (old : ConstMap) (layers : Array Layer) : ConstMap := Id.run do
  let exported := layers.filter (·.imported.isExported) |>.filterMap (·.imported.publicModule?)
  if exported.isEmpty then return old
  let mut constants := copyMap old.map₁
  for data in exported do
    for info in data.constants do
      if constants[info.name]?.all (subsumesInfo constants info) then
        constants := constants.insert info.name info
  return SMap.fromHashMap (finishMap old.map₁ constants) false

/-- A module's entries for each extension, by the extension's name. -/
abbrev Entries := Std.HashMap Name (Array EnvExtensionEntry)

def Entries.of (data : ModuleData) : Entries := .ofArray data.entries

/-- Appends the modules' entries to those that each extension has imported. -/
unsafe def addEntries (states : Array EnvExtensionState) (modules : Array Entries) : IO (Array EnvExtensionState) := do
  let mut states := states
  for extension in ← persistentEnvExtensionsRef.get do
    if extension.toEnvExtension.idx ≥ states.size then continue  -- The table for IR has only Lean's own extensions.
    let added := modules.map (·.getD extension.name #[])
    states := extension.toEnvExtension.modifyStateImpl states fun state =>
      { state with importedEntries := appendTo state.importedEntries added }
  return states

/-- Goes on with `ScopedEnvExtension.addImportedFn` where the library's entries ended. -/
def extendScoped {α β σ : Type} (descr : ScopedEnvExtension.Descr α β σ) (stack : ScopedEnvExtension.StateStack α β σ)
    (entries : Array (ScopedEnvExtension.Entry α)) : ImportM (ScopedEnvExtension.StateStack α β σ) := do
  let [top] := stack.stateStack | throw (.userError s!"the library has left a scope of {descr.name} open")
  let mut state := top.state
  let mut scopedEntries := stack.scopedEntries
  for entry in entries do
    match entry with
    | .global entry => state := descr.addEntry state (← descr.ofOLeanEntry state entry)
    | .scoped scope entry => scopedEntries := scopedEntries.insert scope (← descr.ofOLeanEntry state entry)
  return { stateStack := [{ state := descr.finalizeImport state }], scopedEntries }

/--
Nearly every module declares a namespace, so Lean's own import of them would read the whole library.
A namespace is public if any module that is imported publicly declares it. `modules` are the last of `env`.
-/
unsafe def extendNamespaces (env : Environment) (known : Lean.State) (modules : Array Entries) : Lean.State :=
  let imported := env.header.modules.extract (env.header.modules.size - modules.size) |>.zip modules
  let declared (isExported : Bool) : Array Name :=
    unsafeCast ((imported.filter (·.1.isExported == isExported)).flatMap (·.2.getD namespacesExt.name #[]))
  let hidden := declared false |>.filter (!known.contains ·)
  let shown := declared true |>.filter fun name => !(known.find? name).any (· == .public)
  { known with map₁ := insertInto known.map₁ (hidden.map (·, .private) ++ shown.map (·, .public)) }

/--
Brings up to date each extension for which the modules have entries.
The large ones, such as the parser, the instances and the `simp` set, are scoped, and take only the new entries.
-/
unsafe def updateExtensions (env : Environment) (modules : Array Entries) (opts : Options) : IO Environment := do
  let scopedExtensions ← scopedEnvExtensionsRef.get
  let mut env := env
  for extension in ← persistentEnvExtensionsRef.get do
    let entries := modules.flatMap (·.getD extension.name #[])
    if entries.isEmpty then continue
    let old := extension.toEnvExtension.getState (asyncMode := .local) env
    let state : EnvExtensionState ← match scopedExtensions.find? (·.ext.name == extension.name) with
      | some found => unsafeCast <$> extendScoped found.descr (unsafeCast old.state) (unsafeCast entries) { env, opts }
      | none =>
        if extension.name == namespacesExt.name then pure <| unsafeCast (extendNamespaces env (unsafeCast old.state) modules)
        else extension.addImportedFn old.importedEntries { env, opts }
    env := extension.toEnvExtension.setState (asyncMode := .sync) env { old with state }
  return env

/-- Reads the files of what `imports` add to `library`. This runs none of their code. -/
public def readLayers (library : Environment) (imports : Array Import) : IO (Array Layer) := do
  let missing ← if library.header.isModule then readVisible library imports
    else (·.2) <$> (readMissing library imports |>.run {}).run #[]
  let some layers := missing.mapM Layer.of | throw (.userError "a module's data is missing")
  return layers

/-- `library` must be what a file has after its header. `withImportOptions` must follow. -/
public unsafe def importOver (library : Environment) (imports : Array Import) (layers : Array Layer) (opts : Options) :
    IO Environment := do
  let modules := layers.map (Entries.of ·.main)
  let code := layers.map (Entries.of ·.ir)
  let base ← addConstants library.base.private imports layers
  let base := { base with
    extensions := ← addEntries base.extensions modules
    irBaseExts := ← addEntries base.irBaseExts code }
  let env ← Runtime.markPersistent (α := Environment) {
    base.private := base
    base.public := { base with constants := addPublicConstants library.base.public.constants layers, header.regions := #[] }
    importRealizationCtx? := none
    serverBaseExts := base.extensions }
  -- An initializer can change what any extension starts from.
  let env ← if (modules ++ code).any (fun entries => !(entries.getD regularInitAttr.ext.name #[]).isEmpty) then
      enableInitializersExecution
      withImporting (finalizePersistentExtensions env base.header.moduleData opts)
    else
      updateExtensions env modules opts
  Runtime.markPersistent env

/-- Ends an import. Lean makes the equations of imported definitions on demand, from this state and these options. -/
public unsafe def withImportOptions (env : Environment) (opts : Options) : IO Environment :=
  return { env with importRealizationCtx? := some { env := unsafeCast env, opts, realizeMapRef := ← IO.mkRef {} } }

end Elaborator
