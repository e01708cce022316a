import Checker.Axioms
import Checker.Modules

/-! What the harness needs to know of a compiled challenge. -/

namespace Checker
open Lean

/-- Whether the proof has a `sorry` of its own, directly or in a part that Lean split off from it. -/
private partial def isUnfinished (own : Std.HashMap Name ConstantInfo) (info : ConstantInfo) : Bool :=
  (constantsOf (bodyOf info).toArray).any fun name =>
    name == ``sorryAx ||
      (userName info.name).isPrefixOf (userName name) && (userName name).isInternalDetail &&
        own[name]?.any (isUnfinished own)

def describe (module : String) : Check Json := do
  let env ← load #[module]
  let constants ← readConstants module.toName
  let own := byName constants
  let written := constants.filter fun info => !(userName info.name).isInternalDetail
  let theorems ← (written.filter (· matches .thmInfo _)).mapM fun info => do
    let unfinished := isUnfinished own info
    let mentioned := constantsOf #[info.type]
    let uses ← if unfinished then liftExcept (axiomsOf env mentioned) else pure #[]
    let sorryChain := (uses.find? (·.name == ``sorryAx)).map (·.chain.map (toString ∘ userName))
    return json% {
      name: $(toString (userName info.name)),
      unfinished: $unfinished,
      is_private: $(isPrivateName info.name),
      levels: $(info.levelParams.map toString),
      sorry_chain: $(sorryChain.getD []) }
  let namesOf (keep : ConstantInfo → Bool) := (written.filter keep).map (toString <| userName ·.name)
  return json% {
    theorems: $theorems,
    definitions: $(namesOf (· matches .defnInfo _)),
    private_definitions: $(namesOf fun info => isPrivateName info.name && !(info matches .thmInfo _)) }

end Checker
