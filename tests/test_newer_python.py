"""A user's install on a newer Python than that of the other tests, with no extras."""

import asyncio
import json
import subprocess

import pytest
import rattler
from helpers import PROOF, ROOT, TRUE
from outside import agent_file
from scripted import Turn

pytestmark = pytest.mark.slow

VERSION = "3.14"
# It reaches the host through all three sockets: the proxy's, that for Lean's turns, and the tools'.
AGENT = f"""
assert post(asking())[0] == 200
open("Solution.lean", "w").write({PROOF!r})
subprocess.run(["lean", "Solution.lean"], check=True)
subprocess.run(["submit"], check=True)
"""


async def install_python(folder):
    records = await rattler.solve(
        ["conda-forge"],
        [f"python {VERSION}.*", "python-gil", "pip"],
        gateway=rattler.Gateway(cache_dir=folder / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, folder / "python", cache_dir=folder / "packages", show_progress=False
    )
    return folder / "python/bin"


def test_the_demo_and_an_outside_agent_run(lab, serve):
    programs = asyncio.run(install_python(lab.folder))

    def run(program, *arguments):
        done = subprocess.run(
            [programs / program, *arguments], capture_output=True, **lab.options(None)
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def solved(*arguments):
        return json.loads(run("erdos", *arguments, "--json"))["models"][0]["solved"]

    run("python", "-m", "pip", "install", "--constraint", ROOT / "constraints.txt", ROOT)
    assert solved("demo") == 6
    server = serve(lambda _: Turn("Hello."))
    agent = agent_file(lab, AGENT)
    assert solved("run", TRUE, "--name=a", "--yes", "--agent", agent, *server.arguments()) == 1
    assert server.requests == 1
