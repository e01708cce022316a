"""Running a campaign through faults that are drawn from a seed, and healing each of them."""

import random
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from helpers import wait_until
from scripted import Turn, bash, call, fail

STATUSES = (400, 401, 402, 403, 404, 408, 409, 413, 422, 429, 500, 502, 503, 504, 529)
KINDS = ("kill", "freeze", "move", "full_disk", "outage", "stop")
_LEAST_STEPS = 3


@contextmanager
def small_disk(folder, size="64m"):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class Prover:
    """A scripted model. It counts in a file, one line a step, and writes its proof only if that count is whole.

    So a change to the workspace that is lost, or made twice, changes the outcome.
    """

    def __init__(self, proofs):
        self.proofs = proofs
        """The text to submit, by words that only its problem's task has."""
        self.may_finish = set(proofs)

    def __call__(self, seen):
        texts = "\n".join([*seen.said, *seen.results])
        counted = max(map(int, re.findall(r"counted (\d+)", texts)), default=0)
        if "Call no tool" in seen.last:
            return Turn(f"I have counted {counted}. {' '.join(re.findall('proof written|is rejected', texts))}")
        if "is rejected" in texts or not seen.tools:
            return Turn("I give up.")
        if "proof written" in texts:
            return call("submit")
        key = next(key for key in self.proofs if key in seen.task)
        if counted < _LEAST_STEPS or key not in self.may_finish:
            return bash(f"echo {counted + 1} >> count; sleep 0.2; echo counted $(({counted} + 1))")
        is_whole = f'[ "$(cat count)" = "$(seq {counted})" ]'
        return bash(f"{is_whole} && cat > Solution.lean <<'END'\n{self.proofs[key]}\nEND\necho proof' 'written")


class Faults:
    """It is the server's script. The lab's results must be a folder on a `small_disk`."""

    def __init__(self, lab, prover, seed):
        self.lab, self.prover, self.log = lab, prover, []
        self._coin, self._calls_coin = random.Random(seed), random.Random(seed + 1)
        self._share, self._lasting = 0.12, None

    def __call__(self, seen):
        coin = self._calls_coin
        if self._lasting or coin.random() < self._share:
            status = self._lasting or coin.choice([*STATUSES, "cut", "short", "error", "overloaded"])
            if status == "overloaded":
                return Turn(early_error={"type": "overloaded_error", "message": "Overloaded"})
            return fail(status) if isinstance(status, int) else Turn("Half a reply", breaks=status)
        return self.prover(seen)

    def run(self, server, arguments, rounds=1):
        """Each round has every kind of fault once. Problems are let finish one by one, so some are always left."""
        kinds = [kind for _ in range(rounds) for kind in self._coin.sample(KINDS, len(KINDS))]
        keys, flags = list(self.prover.proofs), ["--lease=2s"]
        self._command = ["run", *arguments, "--name=test", "--yes", *server.arguments(), *flags]
        self._server, self._runner = server, None
        for number, kind in enumerate(kinds):
            self.prover.may_finish = set(keys[: number * len(keys) // len(kinds)])
            self._work_for(self._coin.randint(2, 8), flags)
            time.sleep(self._coin.uniform(0, 0.5))
            getattr(self, f"_{kind}")()
            self.log.append(kind)
        self._share, self.prover.may_finish = 0, set(keys)
        if self._runner.wait(3000):
            assert self.lab.start("resume", "test", *flags).wait(3000) == 0

    def _work_for(self, requests, flags):
        wanted = self._server.requests + requests

        def has_worked():
            if self._runner is None or self._runner.poll() is not None:
                assert self._runner is None or self._runner.returncode in (3, -signal.SIGKILL)
                self._runner = self.lab.start(*self._command)
                self._command = ["resume", "test", *flags]
            return self._server.requests >= wanted and self._runner.poll() is None

        wait_until(has_worked, 900)

    def _kill(self):
        self._runner.kill()
        self._runner.wait()

    def _freeze(self):
        self._runner.send_signal(signal.SIGSTOP)
        time.sleep(3)
        self.lab.start("export", "test", "--out=frozen.zip").wait(120)
        self._runner.send_signal(signal.SIGCONT)

    def _move(self):
        moved = Path(self.lab.results).rename(f"{self.lab.results}-moved")
        assert self._runner.wait(900) == 3
        moved.rename(self.lab.results)

    def _full_disk(self):
        filler = Path(self.lab.results).with_name("filler")
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
        assert self._runner.wait(900) == 3
        filler.unlink()

    def _outage(self):
        self._lasting, wanted = self._coin.choice(STATUSES), self._server.requests + 12
        wait_until(lambda: self._server.requests >= wanted or self._runner.poll() is not None, 900)
        self._lasting = None

    def _stop(self):
        self.lab.erdos("stop", "test")
        assert self._runner.wait(900) == 3
