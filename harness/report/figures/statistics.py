"""The formulas behind the figures. docs/auditing.md says how each is used."""

import math
import random
from collections import Counter
from collections.abc import Sequence

_Z = 1.959963984540054  # 95%, two-sided
_DRAWS = 20_000


def wilson(rate: float, count: int) -> tuple[float, float]:
    if count == 0:
        return 0.0, 1.0
    shrink = 1 + _Z**2 / count
    middle = (rate + _Z**2 / (2 * count)) / shrink
    half = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2)) / shrink
    return (0.0 if rate == 0 else middle - half), (1.0 if rate == 1 else middle + half)


def pass_at(k: int, attempts: int, solves: int) -> float:
    """Return the unbiased estimate of the chance that at least one of `k` attempts solves the problem."""
    return 1 - math.comb(attempts - solves, k) / math.comb(attempts, k)


def paired_p_value(differences: Sequence[float]) -> float:
    """The test is two-sided, and supposes that each problem's difference is as likely to favour either model.

    With differences all of one size, as with one attempt each, this is McNemar's exact test. Otherwise signs are
    flipped at random, from a fixed seed.
    """
    sizes = [round(abs(difference), 9) for difference in differences if round(difference, 9)]
    if len(set(sizes)) <= 1:
        count = len(sizes)
        wins = sum(round(difference, 9) > 0 for difference in differences)
        tail = 0
        term = 1
        for fewer in range(min(wins, count - wins) + 1):
            tail = tail + term
            term = term * (count - fewer) // (fewer + 1)
        return min(1.0, 2 * tail / (1 << count))
    counts = {size: sizes.count(size) for size in sorted(set(sizes))}
    seen = abs(sum(differences)) - 1e-6
    rng = random.Random(0)

    def with_random_signs() -> float:
        return sum(
            size * (2 * rng.getrandbits(count).bit_count() - count)
            for size, count in counts.items()
        )

    as_large = sum(abs(with_random_signs()) >= seen for _ in range(_DRAWS))
    return (as_large + 1) / (_DRAWS + 1)


def kappa(pairs: Sequence[tuple[int, int]]) -> float | None:
    """Return how far two graders agree beyond chance, or None if they only ever gave one score.

    Who graded first is arbitrary, so chance is estimated from both graders together, as in Fleiss's kappa.
    """
    counts = Counter(score for pair in pairs for score in pair)
    if len(counts) < 2:
        return None
    chance = sum((count / (2 * len(pairs))) ** 2 for count in counts.values())
    return round((sum(a == b for a, b in pairs) / len(pairs) - chance) / (1 - chance), 6)
