"""Installing Lean's releases, and certifying with the newest one by default."""

import json
import random
import shutil
from pathlib import Path

import pytest
from helpers import PROOF, TRUE
from hosts import stand_in_toolchain
from scripted import call, in_order, write

from harness.errors import BadInput, SetupFault
from harness.lean.checker.advisories import open_advisories
from harness.lean.releases import ensure_newest_release, ensure_release
from harness.lean.toolchain import Release

ALONE = "Lean 4.33.0 alone, whose kernel has known soundness faults"


def kernel(arguments, file='"${@: -1}"', of_a_real_proof="exit 0"):
    """Return a stand-in that must be called with `arguments` before the export, as Lake calls the real one."""
    return (
        f'#!/bin/bash\n[ "${{*:1:$#-1}}" = "{arguments}" ] || exit 9\nfile={file}\n'
        'grep -q erdos_bad "$file" && exit 1\ngrep -q erdos_trial "$file" && exit 0\n'
        f"{of_a_real_proof}\n"
    )


def bundled(**of_a_real_proof):
    calls = {
        "leanchecker": ["--from-export"],
        "lean4lean": ["--import"],
        "nanoda_bin": ["", '$(jq -r .export_file_path "$1")'],
        "con-leche": [""],
        "con-ron": [""],
    }
    endings = {name: of_a_real_proof.get(name.replace("-", "_"), "exit 0") for name in calls}
    return {name: kernel(*how, of_a_real_proof=endings[name]) for name, how in calls.items()}


@pytest.fixture
def releases(hosts, cache, monkeypatch):
    monkeypatch.setenv("ERDOS_LEAN_RELEASES", hosts.url)
    monkeypatch.delenv("ERDOS_CERTIFY_WITH")
    return hosts


def confirming(receipt):
    return [
        each["name"]
        for each in receipt["kernels"]
        if each["scope"] == "closure" and each["accepted"]
    ]


def test_the_newest_is_the_highest_stable_version_and_not_the_latest(releases, loop):
    for version in ("4.36.0", "4.37.0", "4.36.1", "4.38.0-rc1"):
        releases.publish_lean(version, stand_in_toolchain(version))
    assert loop.run(ensure_newest_release()).version == "4.37.0"


def test_an_archive_without_its_checksum_is_thrown_away(releases, loop, cache):
    path = releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0"))
    releases.files[path] += b"more"
    with pytest.raises(SetupFault, match="published checksum"):
        loop.run(ensure_release(Release("v4.37.0")))
    assert [path.name for path in (cache / "toolchains").iterdir()] == ["v4.37.0.lock"]


def test_an_archive_cannot_write_outside_its_folder(releases, loop, cache):
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0") | {"../outside": ""})
    with pytest.raises(SetupFault, match="Cannot unpack"):
        loop.run(ensure_release(Release("v4.37.0")))
    assert not (cache / "toolchains/outside").exists()


def test_a_download_goes_on_where_it_broke_off(releases, loop):
    path = releases.publish_lean(
        "4.37.0", stand_in_toolchain("4.37.0") | {"large": random.Random(1).randbytes(2**21)}
    )
    releases.cuts[path] = 4
    with pytest.raises(SetupFault, match="What was downloaded is kept"):
        loop.run(ensure_release(Release("v4.37.0")))
    assert loop.run(ensure_release(Release("v4.37.0"))).version == "4.37.0"
    assert releases.requests[-1][1] not in (None, "bytes=0-")


def test_a_release_that_does_not_exist_is_bad_input(releases, loop):
    with pytest.raises(BadInput, match=r"no release v4\.99\.0"):
        loop.run(ensure_release(Release("v4.99.0")))


def test_a_damaged_release_is_installed_again(releases, loop):
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0"))
    program = loop.run(ensure_release(Release("v4.37.0"))).root / "bin/lake"
    program.write_text("")
    loop.run(ensure_release(Release("v4.37.0")))
    assert program.read_text()


def test_a_release_that_elan_has_is_not_downloaded(releases, loop, tmp_path, monkeypatch):
    for name, text in stand_in_toolchain("4.37.0").items():
        file = tmp_path / "elan/toolchains/leanprover--lean4---v4.37.0" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    monkeypatch.setenv("ELAN_HOME", str(tmp_path / "elan"))
    assert loop.run(ensure_release(Release("v4.37.0"))).root.is_relative_to(tmp_path / "elan")
    assert releases.requests == []


def test_a_proof_is_confirmed_by_the_newest_lean_and_its_independent_kernels(lab, releases):
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0", bundled()))
    receipt = lab.json("check", TRUE, lab.file("a.lean", PROOF))
    assert confirming(receipt) == ["lean", "lean", "nanoda", "lean4lean", "con-leche", "con-ron"]
    releases.requests.clear()
    assert (
        lab.erdos("check", TRUE, "a.lean")
        .stdout.partition("\n")[0]
        .endswith(receipt["theorems"][0])
    )
    assert releases.requests == []


def enabling_nanoda(lab):
    config = {
        "challenge_module": "Challenge",
        "solution_module": "Solution",
        "theorem_names": ["foo"],
        "permitted_axioms": [],
        "enable_nanoda": True,
    }
    lab.file("p/lakefile.toml", 'name = "p"\n')
    lab.file("p/Challenge.lean", "theorem foo : True := sorry\n")
    lab.file("p/Solution.lean", "theorem foo : True := trivial\n")
    return ["check", "--comparator", lab.file("p/config.json", json.dumps(config))]


@pytest.mark.parametrize(
    ("ending", "status", "reason"), [("exit 0", 0, None), ("exit 2", 3, "unconfirmed")]
)
def test_a_configuration_that_enables_nanoda_needs_the_word_of_the_newest_leans(
    lab, releases, ending, status, reason
):
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0", bundled(nanoda_bin=ending)))
    assert lab.json(*enabling_nanoda(lab), status=status)["reason"] == reason


def test_a_configuration_that_enables_nanoda_takes_the_one_that_is_named(lab):
    command = enabling_nanoda(lab)
    assert "--certify-with nanoda=PROGRAM" in lab.erdos(*command, status=2).stderr
    program = lab.file("mine", bundled()["nanoda_bin"])
    program.chmod(0o755)
    receipt = lab.json(*command, f"--certify-with=nanoda={program}")
    assert confirming(receipt) == ["lean", "nanoda"]


def test_a_kernel_that_declines_or_crashes_has_not_confirmed(lab, releases):
    programs = bundled(con_leche="exit 2", con_ron="kill -SEGV $$")
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0", programs))
    receipt = lab.json("check", TRUE, lab.file("a.lean", PROOF))
    assert receipt["certified"]
    assert confirming(receipt) == ["lean", "lean", "nanoda", "lean4lean"]


@pytest.mark.parametrize(
    ("endings", "reason"),
    [
        ({"lean4lean": "exit 1"}, "kernels_disagree"),
        (
            dict.fromkeys(
                ["leanchecker", "lean4lean", "nanoda_bin", "con_leche", "con_ron"], "exit 2"
            ),
            "unconfirmed",
        ),
    ],
)
def test_a_proof_that_one_refuses_or_none_confirms_is_undecided(lab, releases, endings, reason):
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0", bundled(**endings)))
    receipt = lab.json("check", TRUE, lab.file("a.lean", PROOF), status=3)
    assert receipt["verdict"] == "undecided"
    assert receipt["reason"] == reason


def test_a_bundled_kernel_that_refuses_everything_is_left_out(lab, releases):
    releases.publish_lean(
        "4.37.0", stand_in_toolchain("4.37.0", bundled() | {"con-ron": "#!/bin/sh\nexit 1\n"})
    )
    done = lab.erdos("check", TRUE, lab.file("a.lean", PROOF))
    assert "con-ron (of Lean 4.37.0) refuses a proof that is known to be good" in done.stderr


def test_a_release_that_cannot_read_our_exports_gives_way_to_the_last_one_known_to(lab, releases):
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0", bundled()))
    releases.publish_lean(
        "4.38.0", stand_in_toolchain("4.38.0", dict.fromkeys(bundled(), "#!/bin/sh\nexit 1\n"))
    )
    receipt = lab.json("check", TRUE, lab.file("a.lean", PROOF))
    assert [each["version"] for each in receipt["kernels"] if each["name"] == "lean"][
        -1
    ] == "4.37.0"


def test_without_a_newer_lean_the_first_line_says_so_and_the_host_is_asked_once(lab, releases):
    lab.file("a.lean", PROOF)
    for _ in range(2):
        assert lab.erdos("check", TRUE, "a.lean").stdout.partition("\n")[0].endswith(ALONE)
    assert len(releases.requests) == 1


def test_without_a_newer_lean_the_plan_says_so_before_money_is_spent(lab, releases, serve):
    server = serve(in_order(write(PROOF), call("submit")))
    said = lab.erdos("run", TRUE, "--name=a", "--no-screen", *server.arguments(), status=2).stderr
    assert ALONE in " ".join(said.split())
    assert server.requests == 0


def test_a_campaigns_solve_has_the_independent_kernels_behind_it(lab, releases):
    releases.publish_lean("4.37.0", stand_in_toolchain("4.37.0", bundled()))
    report = lab.json("run", TRUE, "--name=a", "--model=baseline")
    assert report["models"][0]["solves"][0]["independent_kernels"] == 4
    assert report["advisories"] == []


@pytest.mark.slow
def test_the_demo_asks_no_host(lab, releases):
    lab.erdos("demo")
    assert releases.requests == []


def test_an_advisory_about_official_builds_is_not_the_toolboxs():
    official = {text.partition(":")[0] for text in open_advisories("4.33.0")}
    of_the_toolbox = {
        text.partition(":")[0] for text in open_advisories("4.33.0", is_official=False)
    }
    assert official - of_the_toolbox == {"lean4#14833"}
    assert "lean4#15288" in of_the_toolbox


@pytest.mark.real_kernel
def test_a_real_nanoda_in_a_release_confirms_a_proof(lab, releases, request):
    named = [
        each for each in request.config.getoption("--real-kernel") if each.startswith("nanoda=")
    ]
    nanoda = Path(shutil.which(named[0].partition("=")[2])).read_bytes()
    releases.publish_lean(
        "4.37.0", stand_in_toolchain("4.37.0", bundled() | {"nanoda_bin": nanoda})
    )
    assert "nanoda" in confirming(lab.json("check", TRUE, lab.file("a.lean", PROOF)))
