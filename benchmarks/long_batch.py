"""The memory of `erdos check --batch` itself, as the rows go by. Ten proofs share each statement."""

import argparse
import json
import subprocess
import time

from common import folder, helpers, memory_of_tree, table

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=10_000)
options = parser.parse_args()

with folder() as place:
    with (place / "rows.jsonl").open("w") as file:
        for number in range(options.rows):
            start = f"theorem t : {number // 10} < {number // 10 + 1} := "
            row = {
                "id": number,
                "statement": f"{start}sorry",
                "proof": f"{start}by decide -- {number}",
            }
            print(json.dumps(row), file=file)
    command = [*helpers.COMMAND, "check", "--batch", "rows.jsonl", "--json", "--quick"]
    started = time.perf_counter()
    table(["rows", "seconds", "MB"])
    with subprocess.Popen(command, cwd=place, stdout=subprocess.PIPE) as process:
        for count, line in enumerate(process.stdout, start=1):
            assert json.loads(line)["verdict"] == "proved", line
            if count % (options.rows // 10) == options.rows // 20:
                table(
                    [count, time.perf_counter() - started, memory_of_tree(process.pid, alone=True)]
                )
    assert (process.returncode, count) == (0, options.rows)
