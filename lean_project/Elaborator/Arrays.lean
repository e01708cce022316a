module

public import Std.Data.HashMap.Basic

/-! Adding to a library's arrays and hash maps without reading what they hold. `arrays.c` says why. -/

namespace Elaborator

/-- The same array, with `room` for more. -/
@[extern "erdos_copy_array"]
opaque copyArray (old : @& Array NonScalar) (room : USize) : Array NonScalar

/-- `changed`, which `Runtime.markPersistent` then need not look into. -/
@[extern "erdos_mark_changes"]
opaque markChanges (old : @& Array NonScalar) (changed : Array NonScalar) : Array NonScalar

/-- `old ++ added`. -/
public unsafe def appendTo {α : Type} (old added : Array α) : Array α :=
  let old : Array NonScalar := unsafeCast old
  unsafeCast (markChanges old (copyArray old added.size.toUSize ++ (unsafeCast added : Array NonScalar)))

variable {α β : Type} [BEq α] [Hashable α]

unsafe def withBuckets (map : Std.HashMap α β) (change : Array NonScalar → Array NonScalar) : Std.HashMap α β :=
  let ⟨⟨⟨size, buckets⟩, _⟩⟩ := map
  ⟨⟨⟨size, unsafeCast (change (unsafeCast buckets))⟩, lcProof⟩⟩

/-- The same map, which can now be changed in place. `finishMap` must follow. -/
public unsafe def copyMap (old : Std.HashMap α β) : Std.HashMap α β :=
  withBuckets old (copyArray · 0)

public unsafe def finishMap (old changed : Std.HashMap α β) : Std.HashMap α β :=
  withBuckets changed (markChanges (unsafeCast old.inner.inner.buckets))

public unsafe def insertInto (old : Std.HashMap α β) (added : Array (α × β)) : Std.HashMap α β :=
  finishMap old ((copyMap old).insertMany added)

end Elaborator
