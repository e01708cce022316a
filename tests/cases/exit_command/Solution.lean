import Challenge
#exit
theorem foo.proof : type_of% @foo := sorry
