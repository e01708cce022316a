import Checker.Closure

/-! Writes blocks in the lean4export format, version 3.1, with shared terms written once. Verdicts do not rest on it. -/

namespace Checker
open Lean

private structure Tables where
  names : Std.HashMap Name Nat := Std.HashMap.ofList [(.anonymous, 0)]
  levels : Std.HashMap Level Nat := Std.HashMap.ofList [(.zero, 0)]
  terms : Std.HashMap Expr Nat := {}

private abbrev Writer := ReaderT IO.FS.Stream (StateRefT Tables IO)

private def text (s : String) : String := (Json.str s).compress

@[inline] private def object (fields : List (String × String)) : String :=
  (fields.foldl (init := "{") fun out (key, value) =>
    (if out.utf8ByteSize == 1 then out else out.push ',').push '"' ++ key ++ "\":" ++ value).push '}'

private def array (items : List String) : String := "[" ++ ",".intercalate items ++ "]"

@[inline] private def line (fields : List (String × String)) : Writer Unit := do
  (← read).putStr ((object fields).push '\n')

private def name (n : Name) : Writer String := do
  if let some index := (← get).names[n]? then return toString index
  let entry ← match n with
    | .str parent s => pure ("str", object [("pre", ← name parent), ("str", text s)])
    | .num parent i => pure ("num", object [("pre", ← name parent), ("i", toString i)])
    | .anonymous => return "0"
  let index ← modifyGet fun t => (toString t.names.size, { t with names := t.names.insert n t.names.size })
  line [("in", index), entry]
  return index

private def names (list : List Name) : Writer String := array <$> list.mapM name

private def level (l : Level) : Writer String := do
  if let some index := (← get).levels[l]? then return toString index
  let entry ← match l with
    | .succ a => pure ("succ", ← level a)
    | .max a b => pure ("max", array [← level a, ← level b])
    | .imax a b => pure ("imax", array [← level a, ← level b])
    | .param n => pure ("param", ← name n)
    | .zero => return "0"
    | .mvar _ => throw (.userError "a declaration holds a level metavariable")
  let index ← modifyGet fun t => (toString t.levels.size, { t with levels := t.levels.insert l t.levels.size })
  line [("il", index), entry]
  return index

private def binderKind : BinderInfo → String
  | .default => "\"default\"" | .implicit => "\"implicit\""
  | .strictImplicit => "\"strictImplicit\"" | .instImplicit => "\"instImplicit\""

private partial def term (e : Expr) : Writer String := do
  if let some index := (← get).terms[e]? then return toString index
  let binder (n : Name) (type body : Expr) (kind : BinderInfo) : Writer String :=
    return object [("name", ← name n), ("type", ← term type), ("body", ← term body), ("binderInfo", binderKind kind)]
  let entry ← match e with
    | .app f a => pure ("app", object [("fn", ← term f), ("arg", ← term a)])
    | .const n us => pure ("const", object [("name", ← name n), ("us", array (← us.mapM level))])
    | .lam n type body kind => pure ("lam", ← binder n type body kind)
    | .forallE n type body kind => pure ("forallE", ← binder n type body kind)
    | .letE n type value body _ => pure ("letE", object
        [("name", ← name n), ("type", ← term type), ("value", ← term value), ("body", ← term body), ("nondep", "false")])
    | .proj n i inner => pure ("proj", object [("typeName", ← name n), ("idx", toString i), ("struct", ← term inner)])
    | .bvar i => pure ("bvar", toString i)
    | .sort l => pure ("sort", ← level l)
    | .lit (.natVal n) => pure ("natVal", text (toString n))
    | .lit (.strVal s) => pure ("strVal", text s)
    | .mdata _ inner => return ← term inner
    | .fvar _ | .mvar _ => throw (.userError "a declaration holds a free variable or a metavariable")
  let index ← modifyGet fun t => (toString t.terms.size, { t with terms := t.terms.insert e t.terms.size })
  line [("ie", index), entry]
  return index

/-- A constant's kind and record. -/
private def constant (info : ConstantInfo) : Writer (String × String) := do
  for parameter in info.levelParams do discard (level (.param parameter))
  let common := [("name", ← name info.name), ("levelParams", ← names info.levelParams), ("type", ← term info.type)]
  let record kind fields := (kind, object (common ++ fields))
  let isUnsafe := ("isUnsafe", toString info.isUnsafe)
  match info with
  | .axiomInfo _ => return record "axiom" [isUnsafe]
  | .thmInfo v => return record "thm" [("value", ← term v.value), ("all", ← names v.all)]
  | .opaqueInfo v => return record "opaque" [("value", ← term v.value), isUnsafe, ("all", ← names v.all)]
  | .defnInfo v =>
    let hints := match v.hints with
      | .opaque => text "opaque" | .abbrev => text "abbrev" | .regular n => object [("regular", toString n)]
    let safety := match v.safety with | .safe => "safe" | .unsafe => "unsafe" | .partial => "partial"
    return record "def" [("value", ← term v.value), ("hints", hints), ("safety", text safety), ("all", ← names v.all)]
  | .quotInfo v =>
    let kind := match v.kind with | .type => "type" | .ctor => "ctor" | .lift => "lift" | .ind => "ind"
    return record "quot" [("kind", text kind)]
  | .inductInfo v => return record "types" [
      ("numParams", toString v.numParams), ("numIndices", toString v.numIndices), ("all", ← names v.all),
      ("ctors", ← names v.ctors), ("numNested", toString v.numNested), ("isRec", toString v.isRec), isUnsafe,
      ("isReflexive", toString v.isReflexive)]
  | .ctorInfo v => return record "ctors" [
      ("induct", ← name v.induct), ("cidx", toString v.cidx), ("numParams", toString v.numParams),
      ("numFields", toString v.numFields), isUnsafe]
  | .recInfo v =>
    let rules ← v.rules.mapM fun rule =>
      return object [("ctor", ← name rule.ctor), ("nfields", toString rule.nfields), ("rhs", ← term rule.rhs)]
    return record "recs" [
      ("all", ← names v.all), ("numParams", toString v.numParams), ("numIndices", toString v.numIndices),
      ("numMotives", toString v.numMotives), ("numMinors", toString v.numMinors), ("rules", array rules),
      ("k", toString v.k), isUnsafe]

def write (out : IO.FS.Stream) (blocks : Array Block) : IO Unit := do
  let all : Writer Unit := do
    line [("meta", object [
      ("exporter", object [("name", text "erdos"), ("version", text "1")]),
      ("lean", object [("githash", text Lean.githash), ("version", text Lean.versionString)]),
      ("format", object [("version", text "3.1.0")])])]
    for block in blocks do
      let records ← block.toList.mapM constant
      if block[0]? matches some (ConstantInfo.inductInfo _) then
        let part kind := (kind, array (records.filter (·.1 == kind) |>.map (·.2)))
        line [("inductive", object [part "types", part "ctors", part "recs"])]
      else
        for record in records do line [record]
  (all out).run' {}
  out.flush

end Checker
