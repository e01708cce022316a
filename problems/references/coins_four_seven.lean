import Challenge

namespace Erdos

theorem coins_four_seven.proof : type_of% @coins_four_seven := by
  intro n h
  exact ⟨(n - 7 * (3 * n % 4)) / 4, 3 * n % 4, by omega⟩

end Erdos
