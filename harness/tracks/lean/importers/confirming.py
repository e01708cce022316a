"""Having Lean confirm that a statement which was rewritten by its text is still Formal Conjectures' own.

The original's type is offered as a restated proof, by an axiom that proves anything. The checker accepts that only if
the two statements, and all the definitions under them, are the same.
"""

from functools import partial

from harness.errors import BadInput
from harness.lean.checker import Checker, Reason, Receipt, Statement, Verdict
from harness.lean.checker.receipt import StatementUndecided
from harness.lean.checker.texts import Texts, check_texts
from harness.lean.source.scanner import read_header
from harness.lean.tools import lean_string
from harness.progress import gather_showing
from harness.records.imported import Imported
from harness.records.problem import Problem
from harness.tracks.lean.importers.answer_marks import Form

_ANYTHING = "erdos_confirm"
_AXIOM = f"\naxiom {_ANYTHING} (p : Prop) : p\n"
# This reads the original's module, and copies what its type needs. Importing it would give each file a library of its
# own, which the checker would have to load.
# It stands after the statement's imports, so no name in it may be a keyword of Mathlib's, as `variables` is.
_OFFER = """
open Lean Meta in
run_meta do
  let env ← getEnv
  let mut theirs : Std.HashMap Name ConstantInfo := {{}}
  let mut read : NameSet := {{}}
  let mut modules := [`{module}]
  repeat
    let module :: rest := modules | break
    modules := rest
    if read.contains module || (env.getModuleIdx? module).isSome then continue
    read := read.insert module
    let file ← findOLean module
    let parts := #[file, file.addExtension "server", file.addExtension "private"]
    for (data, _) in ← readModuleDataParts (← parts.filterM (·.pathExists)) do
      theirs := theirs.insertMany (data.constants.map fun info => (info.name, info))
      modules := modules ++ data.imports.toList.map (·.module)
  let some original := theirs[`{name}]? <|> theirs[mkPrivateNameCore `{module} `{name}]? | throwError "no original"
  let mut needed : Std.HashMap Name ConstantInfo := {{}}
  let mut names := original.type.getUsedConstants.toList
  repeat
    let name :: rest := names | break
    names := rest
    if needed.contains name || env.contains name then continue
    let some info := theirs[name]? | continue
    needed := needed.insert name info
    names := info.getUsedConstantsAsSet.toList ++ names
  setEnv (← env.replay needed)
  let type ← {statement}
  let value := .app (.const `{anything} []) type
  addDecl <| .thmDecl {{ name := `{theorem}.proof, levelParams := original.levelParams, type, value }}
"""
_SIDE = "pure <| (original.type.consumeMData.app2? ``Iff).elim original.type (·.{number})"
# The marked answer becomes a variable after the theorem's parameters. An open proposition is a bare `True`.
_FOR_ANY_ANSWER = """forallTelescope original.type fun binders _ => do
    let mut count := 0
    let mut unseen : List String := [{parameters}]
    for bound in binders do
      let declared ← bound.fvarId!.getDecl
      if unseen.isEmpty && !declared.binderInfo.isInstImplicit then break
      unseen := unseen.erase declared.userName.toString
      count := count + 1
    let parameters := binders.extract 0 count
    let body ← instantiateForall original.type parameters
    let isMarked (term : Expr) := (annotation? `answer term).isSome
    let isAnswer := if (body.find? isMarked).isSome then isMarked else (·.isConstOf ``True)
    let type ← IO.mkRef (mkSort .zero)
    discard <| transform body fun term => do
      if isAnswer term then type.set (← inferType term)
      return .continue
    withLocalDeclD `value (← type.get) fun value =>
      mkForallFVars (parameters.push value) (body.replace fun term => if isAnswer term then value else none)"""
_STATEMENTS = {
    Form.PLAIN: "pure original.type",
    Form.LEFT: _SIDE.format(number=2),
    Form.RIGHT: _SIDE.format(number=1),
    Form.VALUE: _FOR_ANY_ANSWER,
}


async def confirm(checker: Checker, imported: Imported) -> None:
    """Label each statement that is its original's, and exclude any that is not. Where Lean cannot tell, it stays."""
    one = partial(_confirmed, checker, imported)
    results = await gather_showing("Confirming the statements", one, imported.problems)
    imported.problems = list(filter(None, results))


async def _confirmed(checker: Checker, imported: Imported, problem: Problem) -> Problem | None:
    module = problem.private["original"]["module"]
    if not checker.environment.provides(module):
        imported.unconfirmed[problem.id] = f"{module} is not built."
        return problem
    comparable = imported.comparable.get(problem.id)
    if comparable:
        try:
            await checker.compile(Statement.of_problem(problem))
        except StatementUndecided as error:
            imported.unconfirmed[problem.id] = str(error)[:500]
            return problem
        except BadInput as error:
            imported.excluded[problem.id] = str(error)[:500]
            return None
    receipt = await _compare(checker, problem, comparable or problem.statement)
    if receipt.reason is Reason.BAD_INPUT:
        imported.excluded[problem.id] = receipt.message[:500]
        return None
    if receipt.verdict is Verdict.UNDECIDED or receipt.reason is Reason.COMPILE_ERROR:
        imported.unconfirmed[problem.id] = f"Comparing it failed. {receipt.message}"[:500]
        return problem
    if not receipt.answers:
        difference = f"Lean finds that it differs from the original. {receipt.message}"
        imported.excluded[problem.id] = difference[:500]
        return None
    return problem.model_copy(update={"labels": problem.labels | {"confirmed": "yes"}})


async def _compare(checker: Checker, problem: Problem, statement: str) -> Receipt:
    original = problem.private["original"]
    end = read_header(statement).end
    header = f"{statement[:end]}\nimport Lean\n"
    parameters = ", ".join(map(lean_string, original.get("parameters", ())))
    offer = _OFFER.format(
        module=original["module"],
        name=original["name"],
        theorem=problem.theorem,
        anything=_ANYTHING,
        statement=_STATEMENTS[Form(original["form"])].format(parameters=parameters),
    )
    texts = Texts(
        statement=header + statement[end:] + _AXIOM,
        proof=header + _AXIOM + offer,
        theorem=problem.theorem,
        axioms=(_ANYTHING,),
    )
    return await check_texts(checker, texts, certify=False)
