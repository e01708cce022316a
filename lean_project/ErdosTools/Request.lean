import Lean

/-!
What the tools share. They are compiled before they meet a user's library, so its keywords and notation cannot reach
them. Each is one command that takes a JSON text, and answers with messages.
-/

namespace ErdosTools
open Lean Meta Elab

def answering {α : Type} [FromJson α] (request : TSyntax `str) (tool : α → MetaM Unit) : Command.CommandElabM Unit := do
  let request : α ← ofExcept (Json.parse request.getString >>= fromJson?)
  Command.liftTermElabM <| withTheReader Core.Context ({ · with maxHeartbeats := 0 }) (tool request)

/-- The constant that its author called `name`, private or not. -/
def constantNamed (name : String) : MetaM ConstantInfo := do
  let env ← getEnv
  if let some info := env.find? name.toName then return info
  let inModules := env.header.moduleNames.reverse.findSome? (env.find? <| mkPrivateNameCore · name.toName)
  inModules.getDM (throwError "There is no constant {name}.")

/-- A theorem's statement, at universe level zero. -/
def statementOf (name : String) : MetaM Expr := do
  let info ← constantNamed name
  return info.instantiateTypeLevelParams (info.levelParams.map fun _ => .zero)

end ErdosTools
