"""Whatever faults a campaign meets, once they are healed it has the outcomes that it has undisturbed."""

import pytest
from faults import KINDS, Faults, Prover, small_disk
from helpers import CHEAT, DISPROOF, FALSE, PROOF, TRUE, Lab

pytestmark = pytest.mark.root

CASES = {"true": (TRUE, PROOF, "proved"), "false": (FALSE, DISPROOF, "disproved"), "cheat": (FALSE, CHEAT, "gave_up")}
PROBLEMS = {f"{name}-{copy}": case for copy in "ab" for name, case in CASES.items()}


@pytest.mark.parametrize("seed", [None, 1, 2, 3], ids=lambda seed: f"seed {seed}" if seed else "undisturbed")
def test_outside_faults_change_no_outcome(tmp_path, checker, serve, seed):
    prover = Prover({f"-- {name}": proof for name, (_, proof, _) in PROBLEMS.items()})
    with small_disk(tmp_path / "disk") as disk, Lab(tmp_path, str(disk / "results")) as lab:
        for name, (statement, _, _) in PROBLEMS.items():
            lab.file(f"set/{name}.lean", f"{statement.read_text()}-- {name}\n")
        arguments = ["set", "--no-screen", "--max-usd=20"]
        if seed:
            server = serve(faults := Faults(lab, prover, seed))
            faults.run(server, arguments)
            assert sorted(faults.log) == sorted(KINDS)
        else:
            server = serve(prover)
            lab.erdos("run", *arguments, "--name=test", "--yes", *server.arguments())

        attempts, spend = lab.ledger.attempts("test"), lab.ledger.campaign("test").spend
        assert {each.problem: each.outcome for each in attempts} == {name: case[2] for name, case in PROBLEMS.items()}
        assert all(each.spend.total <= 20 for each in attempts)
        assert spend.settled <= server.bill <= spend.settled + spend.unconfirmed == spend.total
        lab.erdos("export", "test", "--out=test.zip")
        audit = lab.json("audit", "test.zip", "--recheck", "--seal", lab.report()["seal"])
        assert (audit["report"]["is_score"], audit["rechecked"]) == (True, {"claimed": 4, "checked": 4, "withheld": 0})
