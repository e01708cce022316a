import Base.Triple

def Research.sextuple (n : Nat) : Nat := 2 * Base.triple n
