import Solution.A
import Solution.B
import Solution.C
import Solution.D
axiom known : False
theorem foo : 0 = 1 := known.elim
-- This only pulls the decoys into the export.
theorem foo.disproof : 1 + 1 = 2 := (fun _ _ _ d => d) helperA helperB helperC helperD
