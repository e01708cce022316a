import ErdosTools.Request

/-! The agent's `lookup` tool. -/

namespace ErdosTools.Lookup
open Lean Meta

def signature (name : Name) : MetaM String :=
  return (← PrettyPrinter.ppSignature name).fmt.pretty 120

/-- The modules that `roots` import. The tool has `Lean` too, which a proof may not have. -/
partial def reach (env : Environment) (roots : List Name) (seen : NameSet := {}) : NameSet :=
  roots.foldl (init := seen) fun seen module =>
    if seen.contains module then seen else
    let imports := (env.getModuleIdx? module).map (env.header.moduleData[·.toNat]!.imports)
    reach env ((imports.getD #[]).toList.map (·.module)) (seen.insert module)

def describe (name : Name) : MetaM Unit := do
  let mut text ← signature name
  if let some doc ← findDocString? (← getEnv) name then text := s!"{text}\n{doc}"
  if let (some module, some ranges) := (← findModuleOf? name, ← findDeclarationRanges? name) then
    text := s!"{text}\nSource: {module} {ranges.range.pos.line} {ranges.range.endPos.line}"
  logInfo text

def search (words : List String) (constants : List Name) (imports : List Name) : MetaM Unit := do
  let env ← getEnv
  let visible := reach env (`Init :: imports)
  let mut found := #[]
  for module in env.header.moduleNames, data in env.header.moduleData do
    unless visible.contains module do continue
    for info in data.constants do
      if info.name.isInternalDetail || Linter.isDeprecated env info.name then continue
      unless constants.all fun wanted => (info.type.find? (·.isConstOf wanted)).isSome do continue
      let text := info.name.toString (escape := false) |>.toLower
      if words.all fun word => (text.splitOn word).length > 1 then found := found.push (text.length, info.name)
  let lines ← ((found.qsort (·.1 < ·.1)).extract 0 30).mapM (signature ·.2)
  let more := if found.size > 30 then [s!"And {found.size - 30} more, with longer names."] else []
  logInfo (if found.isEmpty then "Nothing matches." else "\n".intercalate (lines.toList ++ more))

structure Request where
  name : String
  constants : List String
  imports : List String
  deriving FromJson

def answer (request : Request) : MetaM Unit := do
  let { name, constants, imports } := request
  let env ← getEnv
  if let some unknown := constants.find? (!env.contains ·.toName) then
    logInfo s!"There is no constant {unknown}. Give full names: `+` is HAdd.hAdd, `≤` is LE.le, `∣` is Dvd.dvd."
  else if constants.isEmpty && env.contains name.toName then describe name.toName
  else search ((name.toLower.splitOn " ").filter (· != "")) (constants.map (·.toName)) (imports.map (·.toName))

elab "#erdos_lookup " request:str : command => answering request answer

end ErdosTools.Lookup
