import Checker.Parse
import ErdosTools.Request

/-! Prints the terms that `Checker.forShowing` gave, in the library's notation. No verdict rests on this. -/

namespace ErdosTools.Show
open Lean Meta

structure Request where
  file : String
  /-- Whether they are two terms that differ, and must not look alike. -/
  isPair : Bool
  deriving FromJson

def readTerms (file : String) : MetaM (Array Expr) := do
  let .ok parsed := Checker.Export.parse (← IO.FS.readBinFile file) | throwError "The export cannot be read."
  let mut terms := #[]
  for declaration in parsed.declarations do
    let .axiomDecl { name, type, .. } := declaration | continue
    if name.getPrefix == `_shown then terms := terms.push type
    else unless (← getEnv).contains name do withOptions (·.setBool `debug.skipKernelTC true) (addDecl declaration)
  return terms

def print (terms : Array Expr) : MetaM (Array String) :=
  withOptions (·.setBool `pp.funBinderTypes true) <| terms.mapM fun term => return (← ppExpr term).pretty 100

/-- Shows no more than it takes to tell the two apart. -/
def printApart (left right : Expr) : MetaM (Array String) := do
  let exposed := do
    let (left, right) ← addPPExplicitToExposeDiff left right
    print #[left, right]
  let inDetail (option : Name) := withOptions (·.setBool option true) (print #[left, right])
  let mut shown := #[]
  for way in [print #[left, right], exposed, inDetail `pp.explicit, inDetail `pp.all] do
    shown ← way
    if shown[0]! != shown[1]! then break
  return shown

def run (request : Request) : MetaM Unit := do
  let terms ← readTerms request.file
  let shown ← if request.isPair then printApart terms[0]! terms[1]! else print terms
  logInfo s!"shown {(toJson shown).compress}"

elab "#erdos_show " request:str : command => answering request run

end ErdosTools.Show
