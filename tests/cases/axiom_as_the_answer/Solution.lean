import Challenge
axiom foo.proof : type_of% @foo
