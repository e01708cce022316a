"""What is particular to Docker. test_sandbox.py holds it to the same contract as bubblewrap."""

import io
import json

import docker
import pytest
from helpers import TRUE, wait_until
from scripted import bash, in_order

from harness.sandbox.docker import LABEL

pytestmark = pytest.mark.docker


def containers_of(process):
    found = docker.from_env().containers.list(all=True, filters={"label": LABEL}, ignore_removed=True)
    return [container for container in found if json.loads(container.labels[LABEL])[3] == process.pid]


def test_the_demo_passes(lab):
    assert lab.json("demo", "--sandbox=docker")["models"][0]["outcomes"] == {"proved": 3, "disproved": 3, "gave_up": 4}


def test_containers_left_by_a_crash_are_removed(lab, serve):
    server = serve(in_order(bash("touch started; sleep 1000")))
    runner = lab.start("run", TRUE, "--name=test", "--yes", "--no-screen", "--sandbox=docker", *server.arguments())
    wait_until(lambda: server.requests and containers_of(runner))
    runner.kill()
    runner.wait()
    assert containers_of(runner)
    lab.erdos("resume", "test")
    assert containers_of(runner) == []


def test_a_users_own_image_is_used_and_the_prompt_says_what_it_has(lab, serve, docker_sandbox):
    recipe = f"FROM {docker_sandbox.image}\nUSER root\nRUN ln -s /bin/true /usr/local/bin/pantograph-repl\n"
    image, _ = docker.from_env().images.build(fileobj=io.BytesIO(recipe.encode()), network_mode="none", forcerm=True)
    server = serve(in_order(bash("id -u")))
    lab.run(server, setup={"sandbox": "docker", "image": image.id})
    assert "Pantograph (`pantograph-repl`)" in server.seen[0].body["messages"][0]["content"]
    assert server.seen[1].last != "0"
    assert lab.report()["fingerprint"]["image"] == image.id


def test_a_missing_daemon_or_image_is_named(lab):
    command = ["check", TRUE, TRUE, "--sandbox=docker"]
    assert "Cannot use Docker" in lab.erdos(*command, env={"DOCKER_HOST": f"unix://{lab.folder}/none"}, status=3).stderr
    assert "no image named absent" in lab.erdos(*command, env={"ERDOS_IMAGE": "absent"}, status=3).stderr
