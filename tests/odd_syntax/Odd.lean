import Odd.Base

/-! A library as awkward as Mathlib can be: it takes common words as keywords, and overloads notation. -/

syntax "variables" : command
syntax "lemma" : command
macro "n" "name" "term" "text" "size" "words" "found" "statement" "env" "answer" "run" "h" : term => `(0)

notation:max "‖" k "‖" => Odd.double k

structure Odd.Word where
  letters : String

def Odd.Word.join (a b : Odd.Word) : Odd.Word := ⟨a.letters ++ b.letters⟩

infixl:65 " ++ " => Odd.Word.join
infixl:65 " + " => Odd.Word.join
infixr:67 " :: " => Odd.Word.join

/-- It stands for a library's own automation. -/
macro "positivity" : tactic => `(tactic| exact Odd.secret (by decide))
