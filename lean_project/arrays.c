// Copies a library's arrays without reading their elements. Elaborator/Arrays.lean declares these functions.
//
// Lean reads the reference count of each element that it copies or marks. A library's elements have none, and they lie in
// thousands of files, each of which would then have to be mapped.

#include <lean/lean.h>
#include <string.h>

// All that a persistent array holds is persistent too, so no count needs raising.
lean_obj_res erdos_copy_array(b_lean_obj_arg old, size_t room) {
  size_t size = lean_array_size(old);
  lean_object *copy = lean_alloc_array(size, size + room);
  memcpy(lean_array_cptr(copy), lean_array_cptr(old), size * sizeof(lean_object *));
  for (size_t index = 0; index < size && !lean_is_persistent(old); index++) lean_inc(lean_array_get_core(old, index));
  return copy;
}

// Marks `changed` as persistent. What it shares with a persistent `old` is so already.
lean_obj_res erdos_mark_changes(b_lean_obj_arg old, lean_obj_arg changed) {
  if (!lean_is_persistent(old) || !lean_is_exclusive(changed)) return changed;
  for (size_t index = 0; index < lean_array_size(changed); index++) {
    lean_object *element = lean_array_get_core(changed, index);
    if (index >= lean_array_size(old) || element != lean_array_get_core(old, index)) lean_mark_persistent(element);
  }
  changed->m_rc = 0;
  return changed;
}
