import Base.Triple
import Base.Flawed
