import Challenge

namespace Erdos

theorem listing_sequences.disproof : ¬ type_of% @listing_sequences := by
  rintro ⟨list, h⟩
  obtain ⟨n, e⟩ := h fun k => !list k k
  simpa using congrFun e n

end Erdos
