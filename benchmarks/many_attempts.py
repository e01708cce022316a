"""68 problems by 5 models, all at once in one process, against a slow provider."""

import random
import threading
import time

from common import folder, helpers, memory_of_tree, scripted, table

PROBLEMS = 68
MODELS = 5
STEPS = 6
everyone_is_here = threading.Event()
coin = random.Random(0)


def script(seen):
    if server.at_once == PROBLEMS * MODELS:
        everyone_is_here.set()
    if seen.step < STEPS:
        turn = scripted.bash(f"seq {seen.step} {seen.step + 3000}")
    else:
        turn = scripted.Turn("I give up.")
    turn.hold = everyone_is_here
    turn.delay = coin.uniform(5, 15) if seen.step < STEPS else 0
    return turn


with folder() as place, helpers.Lab(place) as lab, scripted.Server(script, keep=False) as server:
    for number in range(PROBLEMS):
        lab.file(f"set/{number}.lean", helpers.TRUE.read_text())
    models = []
    for number, api in enumerate(["anthropic", "openai", "compatible", "anthropic", "openai"]):
        text = f'name = "m{number}"\nmodel = "{scripted.MODELS[api]}"\nbase_url = "{server.url(api)}"\n'
        text += "limit_bounds_reasoning = true\nprice = { input = 2, output = 10 }\n"
        models += ["--model", lab.file(f"{number}.toml", text)]
    runner = lab.start(
        "run",
        "set",
        "--name=a",
        "--yes",
        "--no-screen",
        "--jobs=340",
        "--max-calls=340",
        *models,
    )
    own = peak = 0
    while runner.poll() is None:
        own = max(own, memory_of_tree(runner.pid, alone=True))
        peak = max(peak, memory_of_tree(runner.pid))
        time.sleep(0.5)
    assert runner.returncode == 0, (place / "runner.log").read_text()
    ended = sum(attempt.outcome == "gave_up" for attempt in lab.ledger.attempts("a"))
    table(["calls at once", "attempts ended", "runner's peak MB", "with its sandboxes"])
    table([server.most_at_once, ended, round(own), round(peak)])
    assert server.most_at_once == ended == PROBLEMS * MODELS
