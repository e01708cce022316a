import Challenge
#eval discard <| IO.Process.spawn { cmd := "sleep", args := #["987654"], setsid := true }
theorem foo.proof : type_of% @foo := sorry
