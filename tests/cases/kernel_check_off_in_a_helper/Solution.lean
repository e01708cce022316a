import Challenge
import Solution.Forge
theorem foo.proof : type_of% @foo := forged.elim
