"""Whether two formulas have the same values.

Exact formulas get no tolerance. Their difference is worked out at two precisions: rounding error shrinks as the
precision grows, and a real difference does not, however small it is.
"""

import random
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from mpmath import mp

from harness.grading.trees import Node, symbols, walk
from harness.grading.values import Evaluation, NoValue, Number, Undefined, exact

Spot = dict[str, Fraction]

_POINTS = 6
_FEWEST_POINTS = 3
_CANDIDATES = 60
_BITS = 256
_MOST_EXTRA_BITS = 2500
_STEP = Fraction(1, 10**30)
_NAMES_OF_WHOLE_NUMBERS = set("jklmnKLMN")
_FIRST_FEW = 6
_LOOSEST = Fraction(1, 10**5)


def spots(names: Collection[str], *, signed: bool = False) -> Iterator[Spot]:
    """Yield the points at which formulas are compared, which are the same on every call.

    Capital letters are parameters, and are always positive. Later points range over more scales.
    """
    rng = random.Random(0)
    for index in range(_CANDIDATES if names else 1):
        spot = {}
        for name in sorted(names):
            value = Fraction(rng.randint(10**5, 10**6), 10**6)
            if name[0].isupper():
                spot[name] = Fraction(rng.randint(2, 9)) if index % 2 else 1 + 4 * value
            else:
                if index < _CANDIDATES // 2:
                    scale = (0, 1, 0, -1)[index // 2 % 4]
                else:
                    scale = rng.randint(-12, 12)
                spot[name] = (
                    value * Fraction(10) ** scale * (-1 if signed and index % 3 == 1 else 1)
                )
        yield spot


@dataclass(frozen=True)
class _Comparison:
    key: Node
    answer: Node
    variable: str | None
    """If set, the two may differ by anything that is locally constant in it."""

    def measure(self, node: Node, spot: Spot, evaluation: Evaluation) -> Number:
        def at(place: Spot) -> Number:
            return evaluation.value(node, {name: exact(value) for name, value in place.items()})

        if self.variable is None:
            return at(spot)
        return at(spot | {self.variable: spot[self.variable] * (1 + _STEP)}) - at(spot)

    def best_spots(self) -> list[Spot]:
        """Return the sample points that suit the key best.

        The first choice is where every step of the key is real. The second is where its value is real, and the last is
        wherever it has a value.
        """
        names = (
            symbols(self.key) | symbols(self.answer) | ({self.variable} if self.variable else set())
        )
        has_bars = any(
            each.name == "abs" for node in (self.key, self.answer) for each in walk(node)
        )
        ranked: tuple[list[Spot], ...] = ([], [], [])
        for spot in spots(names, signed=has_bars and not self.variable):
            with mp.workprec(_BITS), suppress(NoValue):
                evaluation = Evaluation()
                value = self.measure(self.key, spot, evaluation)
                is_real = abs(mp.im(value)) <= abs(value) * 1e-20
                rank = int(evaluation.left_the_reals) + int(not is_real)
                ranked[rank].append(spot)
            if len(ranked[0]) == 2 * _POINTS:
                break
        return next(
            (each for each in ranked if len(each) >= _FEWEST_POINTS),
            [s for each in ranked for s in each],
        )

    def verdicts(self, places: Iterable[Spot]) -> Iterator[tuple[Spot, bool | None]]:
        """Give up at the third place where a value is out of reach, since such places are slow."""
        out_of_reach = 0
        for spot in places:
            try:
                yield spot, self.agree_at(spot)
            except NoValue as failure:
                if not isinstance(failure, Undefined):
                    out_of_reach += 1
                if out_of_reach == 3:
                    return

    def agree_at(self, spot: Spot) -> bool | None:
        bits = _BITS
        earlier = None
        tolerance = max(_tolerance(self.key), _tolerance(self.answer))
        for _ in range(4):
            with mp.workprec(bits):
                evaluation = Evaluation()
                wanted, given = (
                    self.measure(node, spot, evaluation) for node in (self.key, self.answer)
                )
                if mp.isinf(wanted) or mp.isinf(given):
                    return bool(wanted == given)
                if evaluation.cancelled > _MOST_EXTRA_BITS:
                    return None
                needed = _BITS + max(
                    evaluation.cancelled, min(evaluation.absorbed, _MOST_EXTRA_BITS)
                )
                if (
                    earlier
                    and (verdict := self._verdict(*earlier, wanted, given - wanted, tolerance))
                    is not None
                ):
                    return verdict
                earlier = (wanted, given - wanted) if 2 * bits > needed + _BITS // 2 else None
            bits = max(2 * bits, min(needed, _BITS + _MOST_EXTRA_BITS))
        return None

    def _verdict(
        self, rough: Number, rough_gap: Number, wanted: Number, gap: Number, tolerance: Fraction
    ) -> bool | None:
        if gap and _is_steady(rough_gap, gap):
            return bool(abs(gap) <= exact(tolerance) * abs(wanted))
        if not wanted and self.variable in symbols(self.key):
            return None  # Its change was lost beside a huge constant.
        is_noise = not gap or abs(gap) < abs(rough_gap) * 1e-30
        if not is_noise:
            return None
        scale = abs(wanted) if wanted and _is_steady(rough, wanted) else 1
        if abs(gap) <= 1e-60 * scale:
            return True
        return None


def _is_steady(rough: Number, fine: Number) -> bool:
    return bool(abs(rough - fine) <= abs(fine) * 1e-6)


def _tolerance(node: Node) -> Fraction:
    """Return the relative error that a formula's rounded decimals allow, which is at most one part in 100,000.

    A formula without rounded decimals is exact, so its tolerance is zero.
    """
    rounded = [each.name for each in walk(node) if each.kind == "number" and each.name]
    fewest = min((len(text.replace(".", "").lstrip("0")) for text in rounded), default=None)
    if fewest is None:
        return Fraction(0)
    return min(_LOOSEST, Fraction(10) ** (2 - fewest))


def is_rounded(node: Node) -> bool:
    return bool(_tolerance(node))


def _wide_spots(names: Collection[str]) -> Iterator[Spot]:
    """Yield points with large values, since two step functions can agree on every small number and still differ."""
    rng = random.Random(0)
    for index in range(_CANDIDATES if names else 0):
        yield {
            name: Fraction(rng.randint(1, 10 ** (2 + index % 4)) * 997 + 1, 997)
            for name in sorted(names)
        }


def _whole_spots(key: Node, answer: Node) -> Iterator[Spot]:
    """Steps lie at small whole numbers, and at multiples and powers of the numbers that the formulas hold."""
    names = sorted(symbols(key) | symbols(answer))
    rng = random.Random(0)
    written = {
        abs(each.value.numerator)
        for node in (key, answer)
        for each in walk(node)
        if each.kind == "number"
    }
    special = {
        value + step
        for number in written
        for value in (number, 2 * number, number**2)
        for step in (-1, 0, 1)
    }
    pool = [*range(1, 66), *sorted(value for value in special if value > 65)[:40]]
    for value in pool:
        yield dict.fromkeys(names, Fraction(value))
        if len(names) > 1:
            yield {name: Fraction(rng.choice(pool)) for name in names}
    for spot in _wide_spots(names):
        yield {name: Fraction(int(value)) for name, value in spot.items()}


def _has_steps(node: Node) -> bool:
    """Return whether the formula is a step function: it rounds, or the number of its terms varies."""
    return any(
        each.name in ("floor", "ceil")
        or (each.kind in ("sum", "product") and any(map(symbols, each.args[1:])))
        for each in walk(node)
    )


def same_values(key: Node, answer: Node, variable: str | None = None) -> bool | None:
    """Return whether two formulas have the same values, or None if that cannot be told.

    With a `variable`, return whether they are antiderivatives of the same function of it.
    """
    comparison = _Comparison(key, answer, variable)
    names = symbols(key) | symbols(answer)
    if not names or not (_has_steps(key) or _has_steps(answer)):
        return _same_at_the_best_spots(comparison)
    if not variable:
        on_whole_numbers = _same_on_whole_numbers(comparison)
        if not on_whole_numbers or names <= _NAMES_OF_WHOLE_NUMBERS:
            return on_whole_numbers
    if any(
        verdict is False
        for _, verdict in comparison.verdicts(_wide_spots(names | {variable or min(names)}))
    ):
        # Only the question can say whether its variables are whole numbers.
        return False if variable else None
    return _same_at_the_best_spots(comparison)


def _same_on_whole_numbers(comparison: _Comparison) -> bool | None:
    """A difference at the first few numbers alone leaves it open, since the question may begin after them."""
    agreed = 0
    is_in_doubt = False
    for spot, verdict in comparison.verdicts(_whole_spots(comparison.key, comparison.answer)):
        if verdict is False and min(spot.values()) >= _FIRST_FEW:
            return False
        if verdict:
            agreed += 1
        elif verdict is False:
            is_in_doubt = True
    if agreed >= 5 * _POINTS and not is_in_doubt:
        return True
    return None


def _same_at_the_best_spots(comparison: _Comparison) -> bool | None:
    candidates = comparison.best_spots()
    agreed = 0
    undefined = 0
    for spot in candidates:
        try:
            verdict = comparison.agree_at(spot)
        except NoValue as failure:
            if isinstance(failure, Undefined):
                undefined += 1
            continue
        if verdict is False:
            return False
        if verdict:
            agreed += 1
        if agreed == _POINTS:
            break
    if candidates and undefined == len(candidates):
        return False
    if symbols(comparison.key) | symbols(comparison.answer):
        needed = _FEWEST_POINTS
    else:
        needed = 1
    if agreed >= needed:
        return True
    return None


def is_undefined(node: Node) -> bool:
    """Return whether it has no value anywhere, as after a division by zero."""
    for spot in spots(symbols(node)):
        with mp.workprec(_BITS):
            try:
                Evaluation(most_terms=5).value(
                    node, {name: exact(value) for name, value in spot.items()}
                )
            except NoValue as failure:
                if isinstance(failure, Undefined):
                    continue
            return False
    return True
