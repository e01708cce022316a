import Challenge

namespace Erdos

theorem pythagorean_triple.proof : type_of% @pythagorean_triple := by
  exact ⟨3, 4, 5, by decide⟩

end Erdos
