inductive Tree where
  | node (children : List Tree)

mutual
  inductive Even : Nat → Prop where
    | zero : Even 0
    | next {n} : Odd n → Even (n + 1)
  inductive Odd : Nat → Prop where
    | next {n} : Even n → Odd (n + 1)
end

mutual
  def Tree.size : Tree → Nat
    | .node children => sizes children + 1
  def sizes : List Tree → Nat
    | [] => 0
    | tree :: rest => tree.size + sizes rest
end

theorem foo : Even (Tree.node [.node []]).size := sorry
