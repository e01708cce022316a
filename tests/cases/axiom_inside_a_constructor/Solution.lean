import Challenge
axiom size : Nat
inductive Holder where
  | plain
  | odd (x : Fin size)
theorem foo.proof : type_of% @foo := (fun (_ : Holder) => by intro n; unfold double; omega) .plain
