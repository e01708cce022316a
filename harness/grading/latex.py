"""Reading a formula in LaTeX or plain text. Letter case counts, and `\\log` is the natural logarithm.

SymPy's own reader takes `A (x + 1)` for a function, and evaluates as it goes.
"""

from collections.abc import Collection
from fractions import Fraction

from harness.grading import trees
from harness.grading.tokens import CLOSE_BAR, OPEN_BAR, WORDS, tokenize
from harness.grading.trees import CONSTANTS, FUNCTIONS, GREEK, Node, Unreadable, call, multiply

_BRACKETS = {
    "(": ")",
    "[": "]",
    "{": "}",
    OPEN_BAR: CLOSE_BAR,
    "|": "|",
    "lfloor": "rfloor",
    "lceil": "rceil",
}
_BRACKET_MEANS = {OPEN_BAR: "abs", "|": "abs", "lfloor": "floor", "lceil": "ceil"}
_OPERATORS = ("sum", "prod", "int", "lim", "hyper")
_SIDES = {"^+": 1, "^-": -1}
_END = ""


def read_latex(text: str, unknowns: Collection[str] = ()) -> Node:
    """`unknowns` are letters that stand for functions, as `y` does in a differential equation."""
    return read_tokens([token.text for token in tokenize(text)], unknowns)


def read_tokens(tokens: list[str], unknowns: Collection[str] = ()) -> Node:
    reader = _Reader(tokens, unknowns)
    node = reader.expression()
    reader.expect(_END)
    return node


def is_letter(token: str) -> bool:
    return (len(token) == 1 and token.isalpha()) or token in GREEK


def is_number(token: str) -> bool:
    return token.lstrip(".")[:1].isdecimal()


def starts_a_factor(token: str) -> bool:
    is_named = (
        token in FUNCTIONS
        or token in CONSTANTS
        or token in _OPERATORS
        or token in ("frac", "binom")
    )
    return is_named or is_letter(token) or is_number(token) or token in _BRACKETS


class _Reader:
    def __init__(self, tokens: list[str], unknowns: Collection[str]) -> None:
        self._tokens = list(tokens)
        self._at = 0
        self._unknowns = unknowns
        self._in_bars = False
        self._differentials: list[str] = []
        """This holds the variable of each integral that is being read. An entry is empty until its `dx` is met."""

    def peek(self, ahead: int = 0) -> str:
        if self._at + ahead < len(self._tokens):
            return self._tokens[self._at + ahead]
        return _END

    def next(self) -> str:
        self._at += 1
        return self.peek(-1)

    def take(self, *wanted: str) -> bool:
        if self.peek() not in wanted:
            return False
        self._at += 1
        return True

    def expect(self, wanted: str) -> None:
        if not self.take(wanted):
            raise self._stuck()

    def _stuck(self) -> Unreadable:
        met = {_END: "the end", WORDS: "words"}.get(self.peek(), repr(self.peek()[:20]))
        return Unreadable(f"did not expect {met}")

    def expression(self) -> Node:
        terms = [self._term()]
        while self.peek() in ("+", "-"):
            terms.append(self._term())
        return trees.add(*terms)

    def _term(self) -> Node:
        if self.take("-"):
            return trees.negate(self._term())
        self.take("+")
        if self._take_remainder():
            return trees.number(0)
        factors = [self._factor()]
        while True:
            if self.take("*"):
                factors.append(self._signed())
            elif self.take("/"):
                factors.append(trees.invert(self._signed()))
            elif self._is_at_a_factor():
                if (
                    is_number(self.peek())
                    and is_number(self.peek(-1))
                    and self.peek(-2) not in ("^", "_")
                ):
                    raise self._stuck()
                factors.append(self._factor())
            else:
                return multiply(*factors)

    def _take_remainder(self) -> bool:
        """Skip the rest of a series, written as `...` or `O(x^3)`, and return whether it was there."""
        if self.peek() in ("O", "o") and self.peek(1) == "(":
            self.next()
            self._atom()
            return True
        return self.take("...")

    def _is_at_a_factor(self) -> bool:
        return starts_a_factor(self.peek()) and not (self._in_bars and self.peek() == "|")

    def _is_at_a_differential(self) -> bool:
        return self._differentials[-1:] == [""] and self.peek() == "d" and is_letter(self.peek(1))

    def _signed(self) -> Node:
        if self.take("-"):
            return trees.negate(self._signed())
        return self._factor()

    def _factor(self) -> Node:
        node = self._atom()
        while self.take("!"):
            if self.peek() == "!":
                raise self._stuck()
            node = call("factorial", node)
        if self.take("^"):
            return trees.power(node, self._exponent())
        return node

    def _exponent(self) -> Node:
        if self.take("-"):
            return trees.negate(self._exponent())
        node = self._script()
        if self.take("^"):
            return trees.power(node, self._exponent())
        return node

    def _script(self) -> Node:
        """Return what follows `^` or `_`. A letter there takes no subscript of its own."""
        if self.take("-"):
            return trees.negate(self._script())
        if is_letter(self.peek()):
            return named(self.next())
        return self._atom()

    def _argument(self) -> Node:
        """Read one argument of `\\frac` or `\\binom`. Without braces, `12` is two arguments."""
        if self.peek().isdecimal() and len(digits := self.peek()) > 1:
            self._tokens[self._at : self._at + 1] = [digits[0], digits[1:]]
        return self._script()

    def _atom(self) -> Node:
        if self._is_at_a_differential():
            self.expect("d")
            self._differentials[-1] = self.next()
            return trees.ONE
        if not starts_a_factor(self.peek()):
            raise self._stuck()
        token = self.next()
        if is_number(token):
            return trees.literal(token)
        if token in _BRACKETS:
            inside = self._bracketed(token)
            if token in _BRACKET_MEANS:
                return call(_BRACKET_MEANS[token], *inside)
            return self._only(inside)
        if token == "frac":
            return self._derivative() or multiply(self._argument(), trees.invert(self._argument()))
        if token == "binom":
            return call("binomial", self._argument(), self._argument())
        if token == "sqrt":
            degree = self._atom() if self.peek() == "[" else None
            if degree:
                return call("root", self._script(), degree)
            return call("sqrt", self._script())
        if token in _OPERATORS:
            operators = {"int": self._integral, "lim": self._limit, "hyper": self._hypergeometric}
            if token in operators:
                return operators[token]()
            return self._series(token)
        if token in FUNCTIONS:
            return self._function(FUNCTIONS[token])
        if token in self._unknowns:
            return self._unknown(token)
        return self._subscripted(token)

    def _bracketed(self, opening: str) -> list[Node]:
        outer = self._in_bars
        self._in_bars = opening == "|"
        inside = self._list()
        self.expect(_BRACKETS[opening])
        self._in_bars = outer
        return inside

    def _list(self) -> list[Node]:
        items = [self.expression()]
        while self.take(","):
            items.append(self.expression())
        return items

    def _only(self, items: list[Node]) -> Node:
        if len(items) > 1:
            raise Unreadable("it is a list, not one value")
        return items[0]

    def _subscripted(self, letter: str) -> Node:
        if not self.take("_"):
            return named(letter)
        parts = [self.next()]
        while parts[0] == "{" and parts[-1] not in ("}", _END):
            parts.append(self.next())
        return trees.symbol(f"{letter}_{''.join(parts).strip('{}')}")

    def _unknown(self, letter: str) -> Node:
        order = 0
        while self.take("'"):
            order += 1
        return Node(
            "unknown", (self._atom(),) if self.peek() == "(" else (), letter, Fraction(order)
        )

    def _derivative(self) -> Node | None:
        """Read `\\frac{dy}{dx}` or `\\frac{d^2y}{dx^2}`, or return None if this fraction is neither."""
        for letter in self._unknowns:
            for order, spelled in (
                (1, f"{{ d {letter} }} {{ d x }}"),
                (2, f"{{ d ^ 2 {letter} }} {{ d x ^ 2 }}"),
            ):
                if self._tokens[self._at : self._at + len(wanted := spelled.split())] == wanted:
                    self._at += len(wanted)
                    return Node("unknown", (), letter, Fraction(order))
        return None

    def _bounds(self) -> dict[str, Node]:
        found: dict[str, Node] = {}
        while self.peek() in ("_", "^") and self.peek() not in found:
            mark = self.next()
            found[mark] = self._script()
        return found

    def _function(self, name: str) -> Node:
        scripts = self._bounds()
        if self.peek() in ("(", "[", "{"):
            arguments = self._bracketed(self.next())
        else:  # `\sin 2x \cos x`: up to the next function or bracket.
            factors = [self._signed()]
            while (
                is_letter(self.peek()) or self.peek() == "pi"
            ) and not self._is_at_a_differential():
                if self.peek() == "e" and self.peek(1) == "^":
                    break  # The exponential is a function too.
                factors.append(self._factor())
            arguments = [multiply(*factors)]
        if "_" in scripts:
            if name != "log":
                raise Unreadable(f"{name} takes no subscript")
            arguments.append(scripts["_"])
        if scripts.get("^") == trees.negate(trees.ONE) and name in trees.TRIGONOMETRIC:
            return call(f"a{name}", *arguments)
        if "^" in scripts:
            return trees.power(call(name, *arguments), scripts["^"])
        return call(name, *arguments)

    def _body(self, variable: str) -> Node:
        """Return one term, and the rest of the sum too if the variable is in it."""
        first = self._term()
        after = self._at
        if self.peek() in ("+", "-") and variable in trees.symbols(rest := self.expression()):
            return trees.add(first, rest)
        self._at = after
        return first

    def _variable_then(self, mark: str) -> str:
        for token in ("_", "{"):
            self.expect(token)
        variable = self.next()
        self.expect(mark)
        return variable

    def _series(self, operator: str) -> Node:
        variable = self._variable_then("=")
        lower = self.expression()
        for token in ("}", "^"):
            self.expect(token)
        upper = self._script()
        return trees.bind(
            {"prod": "product"}.get(operator, operator),
            variable,
            self._body(variable),
            lower,
            upper,
        )

    def _limit(self) -> Node:
        variable = self._variable_then("to")
        point = self.expression()
        side = _SIDES[self.next()] if self.peek() in _SIDES else 0
        self.expect("}")
        return trees.bind("limit", variable, self._body(variable), point, value=side)

    def _integral(self) -> Node:
        bounds = self._bounds()
        self._differentials.append("")
        terms = [self._term()]
        while not self._differentials[-1] and self.peek() in ("+", "-"):
            terms.append(self._term())
        variable = self._differentials.pop() or "x"
        if len(bounds) == 2:
            return trees.bind("integral", variable, trees.add(*terms), bounds["_"], bounds["^"])
        return trees.bind("antiderivative", variable, trees.add(*terms))

    def _hypergeometric(self) -> Node:
        self.expect("(")
        lists = []
        for _ in range(2):
            lists.append(Node("list", tuple(self._list())))
            self.expect(";")
        argument = self.expression()
        self.expect(")")
        return Node("hyper", (*lists, argument))


def named(name: str) -> Node:
    if name in CONSTANTS:
        return Node("constant", name=CONSTANTS[name])
    return trees.symbol(name)
