"""Indexing and searching generated papers of 600 words, drawn from 50,000 by Zipf's law."""

import argparse
import itertools
import json
import random
import statistics
import subprocess
import time

from common import folder, helpers, table

from harness.papers.corpus import Corpus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--papers", type=int, default=100_000)
count = parser.parse_args().papers
coin = random.Random(0)
words = ["".join(coin.choices("bcdfghklmnprtvz", k=7)) for _ in range(50_000)]
weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))


def draw(length):
    return " ".join(coin.choices(words, cum_weights=weights, k=length))


with folder() as place:
    sentences = [draw(20) for _ in range(100_000)]
    (place / "in/src").mkdir(parents=True)
    with (place / "in/metadata.jsonl").open("w") as listing:
        for number in range(count):
            (place / f"in/src/{number}.tex").write_text(".\n".join(coin.choices(sentences, k=30)))
            record = {
                "id": str(number),
                "title": draw(6),
                "date": f"{2000 + number % 26}-01-01",
                "file": f"src/{number}.tex",
            }
            print(json.dumps(record), file=listing)
    started = time.perf_counter()
    memory = []
    adding = subprocess.Popen(
        [*helpers.COMMAND, "papers", "add", "in"], cwd=place, stderr=subprocess.DEVNULL
    )
    while adding.poll() is None:
        with open(f"/proc/{adding.pid}/status") as status:  # noqa: PTH123
            memory += [
                int(line.split()[1]) // 1024 for line in status if line.startswith("RssAnon")
            ]
        time.sleep(0.1)
    assert adding.returncode == 0
    indexing = time.perf_counter() - started
    corpus = Corpus(place / "papers", "2020-12-31")
    times = []
    for query in [draw(4) for _ in range(150)] + [f'"{draw(2)}" {draw(1)}' for _ in range(50)]:
        started = time.perf_counter()
        corpus.search(query)
        times.append(1000 * (time.perf_counter() - started))
    table(
        [
            "papers",
            "indexing s",
            "peak MB, first half",
            "second half",
            "median query ms",
            "95th percentile",
            "slowest",
        ]
    )
    halves = max(memory[: len(memory) // 2]), max(memory[len(memory) // 2 :])
    table(
        [
            count,
            indexing,
            *halves,
            statistics.median(times),
            sorted(times)[len(times) * 95 // 100],
            max(times),
        ]
    )
