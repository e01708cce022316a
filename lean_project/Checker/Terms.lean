import Checker.Failure

/-! Walks over terms. Each keeps its own stack and visits a shared subterm once. -/

namespace Checker
open Lean

/-- Every constant that the kernel needs in order to read `terms`: projections and literals name some too. -/
def constantsOf (terms : Array Expr) : Array Name := Id.run do
  let mut stack := terms
  let mut seen : Std.HashSet Expr := {}
  let mut names := #[]
  repeat
    let some term := stack.back? | break
    stack := stack.pop
    let (known, more) := seen.containsThenInsert term
    seen := more
    if known then continue
    match term with
    | .const name _ => names := names.push name
    | .app f a => stack := stack.push a |>.push f
    | .lam _ type body _ | .forallE _ type body _ => stack := stack.push body |>.push type
    | .letE _ type value body _ => stack := stack.push body |>.push value |>.push type
    | .mdata _ inner => stack := stack.push inner
    | .proj name _ inner => names := names.push name; stack := stack.push inner
    | .lit (.natVal _) => names := names.push ``Nat
    | .lit (.strVal _) => names := names ++ #[``Char.ofNat, ``List, stringConstructor]
    | .bvar _ | .fvar _ | .mvar _ | .sort _ => pure ()
  return names
where
  stringConstructor := if Lean.version.minor ≥ 26 then `String.ofList else `String.mk

/-- The body of a definition, theorem or opaque constant. -/
def bodyOf : ConstantInfo → Option Expr
  | .defnInfo { value, .. } | .thmInfo { value, .. } | .opaqueInfo { value, .. } => some value
  | _ => none

/-- What a constant rests on. An inductive type rests on its constructors and on its mutual block. -/
def dependenciesOf (info : ConstantInfo) : Array Name :=
  let used := constantsOf (#[info.type] ++ (bodyOf info).toArray)
  match info with
  | .inductInfo { all, ctors, .. } => used ++ all ++ ctors
  | .ctorInfo { induct, .. } => used.push induct
  | .recInfo { all, .. } => used ++ all
  | _ => used

/-- Two terms laid over each other: whether their shapes agree, and the names and levels that face each other. -/
structure Overlay where
  sameShape : Bool := true
  names : Array (Name × Name) := #[]
  levels : Array (Level × Level) := #[]

/-- Binder names, binder kinds and metadata mean nothing to the kernel, and are ignored. -/
def overlay (left right : Expr) : Overlay := Id.run do
  let mut stack := #[(left, right)]
  let mut seen : Std.HashSet (Expr × Expr) := {}
  let mut sameShape := true
  let mut names := #[]
  let mut levels := #[]
  repeat
    let some pair := stack.back? | break
    stack := stack.pop
    let (known, more) := seen.containsThenInsert pair
    seen := more
    if known then continue
    match pair.1.consumeMData, pair.2.consumeMData with
    | .app f a, .app g b => stack := stack.push (a, b) |>.push (f, g)
    | .lam _ s a _, .lam _ t b _ | .forallE _ s a _, .forallE _ t b _ => stack := stack.push (a, b) |>.push (s, t)
    | .letE _ s v a _, .letE _ t w b _ => stack := stack.push (a, b) |>.push (v, w) |>.push (s, t)
    | .proj m i a, .proj n j b =>
      sameShape := sameShape && i == j
      names := names.push (m, n)
      stack := stack.push (a, b)
    | .const m us, .const n vs =>
      sameShape := sameShape && us.length == vs.length
      names := names.push (m, n)
      levels := levels ++ us.zip vs
    | .sort u, .sort v => levels := levels.push (u, v)
    | .bvar i, .bvar j => sameShape := sameShape && i == j
    | .lit a, .lit b => sameShape := sameShape && a == b
    | _, _ => sameShape := false
  return { sameShape, names, levels }

/-- Whether shapes and levels agree, with the two sides' level parameters matched by position. -/
def Overlay.agrees (both : Overlay) (left right : List Name) : Bool :=
  let shared := left.map Level.param
  both.sameShape && left.length == right.length &&
    both.levels.all fun (u, v) => u.instantiateParams left shared == v.instantiateParams right shared

/-- `term` with its constants renamed, in projections too. -/
partial def rename (names : Std.HashMap Name Name) (term : Expr) : Expr :=
  term.replace fun
    | .const name levels => some (.const (names.getD name name) levels)
    | .proj name index inner => some (.proj (names.getD name name) index (rename names inner))
    | _ => none

end Checker
