import Solution.«..».«..».shared_proof.Solution
