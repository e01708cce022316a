import ErdosTools.Request

/-! Looks over a statement for common slips of formalization. -/

namespace ErdosTools.Screen
open Lean Meta Elab

def warn (kind text : String) : MetaM Unit := logInfo s!"screen {kind} {text}"

def isNumeral (term : Expr) : Bool := term.nat?.isSome || term.int?.isSome

/-- Whether a term is plainly not 0: a numeral that is not, a power of one, or a natural number plus one. -/
partial def isNeverZero (term : Expr) : Bool :=
  match term.getAppFn.constName?, term.getAppArgs with
  | ``HPow.hPow, #[_, _, _, _, base, _] => base.nat?.any (· != 0)
  | ``HAdd.hAdd, #[type, _, _, _, a, b] => type.isConstOf ``Nat && (isNeverZero a || isNeverZero b)
  | _, _ => isNumeral term && term.nat? != some 0

/-- Operations that Lean defines where mathematics does not, or differently. -/
def lookAt (term : Expr) : MetaM Unit := do
  let isWhole (type : Expr) := type.isConstOf ``Nat || type.isConstOf ``Int
  let shown := do return s!"`{(← ppExpr term).pretty 1000}`"
  let .const head _ := term.getAppFn | return ()
  match head, term.getAppArgs with
  | ``HSub.hSub, #[type, _, _, _, a, b] =>
    if type.isConstOf ``Nat && !((a.nat?.bind fun m => b.nat?.map (Nat.ble · m)).getD false) then
      warn "truncated_subtraction" s!"{← shown} is on natural numbers, where it stops at 0."
  | ``HDiv.hDiv, #[type, _, _, _, _, b] =>
    if isWhole type then warn "rounded_division" s!"{← shown} is on whole numbers, where it rounds down."
    unless isNeverZero b do warn "division_by_zero" s!"{← shown} is 0 where its divisor is 0."
  | ``HMod.hMod, #[_, _, _, _, _, b] =>
    if b.nat? == some 0 then warn "division_by_zero" s!"{← shown} takes a remainder by 0."
  | `InfSet.sInf, #[_, _, _] | `SupSet.sSup, #[_, _, _] | `iSup, #[_, _, _, _] | `iInf, #[_, _, _, _] =>
    warn "junk_value" s!"{← shown} may be 0 for an empty or unbounded set."
  | `Set.ncard, #[_, _] | `Nat.card, #[_] => warn "junk_value" s!"{← shown} is 0 for an infinite set."
  | `tsum, _ => warn "junk_value" s!"A sum `∑'` is 0 where it diverges."
  | ``Exists, #[_, .lam _ _ (.forallE _ _ rest _) _] =>
    if !rest.hasLooseBVar 0 then warn "exists_implies" s!"{← shown} holds as soon as some value fails the condition."
  | _, _ => pure ()

structure Request where
  target : String
  definitions : List String
  deriving FromJson

def run (request : Request) : MetaM Unit := do
  let bodies ← request.definitions.filterMapM fun name => return (← constantNamed name).value?
  for term in (← constantNamed request.target).type :: bodies do
    discard <| Meta.transform term (pre := fun part => do
      if ← isProof part then return .done part
      lookAt part
      return .continue)
  logInfo "screened"

/-- The claim that the hypotheses of `statement` cannot all hold. Nothing if it has none. -/
def hypothesesFail (statement : Expr) : MetaM (Option Expr) :=
  forallTelescope statement fun variables conclusion => do
    if conclusion.isConstOf ``False || !(← variables.anyM isProof) then return none
    mkForallFVars variables (mkConst ``False)

elab "#erdos_screen " request:str : command => answering request run

elab "erdos_hypotheses_fail% " target:str : term => do
  return (← hypothesesFail (← statementOf target.getString)).getD (mkConst ``False)

elab "erdos_statement% " target:str : term => statementOf target.getString

end ErdosTools.Screen
