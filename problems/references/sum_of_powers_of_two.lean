import Challenge

namespace Erdos

theorem sum_of_powers_of_two.proof : type_of% @sum_of_powers_of_two := by
  intro n
  induction n <;> grind [sumBelow]

end Erdos
