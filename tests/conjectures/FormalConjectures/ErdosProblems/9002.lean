import FormalConjecturesUtil
import FormalConjectures.ErdosProblems.«9001»

namespace Erdos9002

@[category research open]
theorem erdos_9002 : answer(sorry) ↔ ∀ n : Nat, n ≤ n * n := by
  sorry

@[category research open]
theorem erdos_9002.variants.borrowed : Erdos9001.Twice 7 := by
  sorry

class Size where
  value : Nat

instance : Size := ⟨1⟩

def other : Nat := 2

instance (priority := high) : Size := ⟨other⟩

-- Its text does not show that it uses the second instance.
@[category research open]
theorem erdos_9002.variants.hidden_instance : Size.value = 2 := by
  sorry

end Erdos9002
