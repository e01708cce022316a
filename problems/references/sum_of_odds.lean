import Challenge

namespace Erdos

theorem sum_of_odds.proof : type_of% @sum_of_odds := by
  intro n
  induction n <;> grind [sumBelow]

end Erdos
