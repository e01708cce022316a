"""The public Python API. Programs written against a release must keep working, so these calls never change."""

import asyncio
import inspect
import signal
import threading
from contextlib import closing

import pytest
from helpers import CASES, TRUE
from scripted import Turn, fail

import harness

SIGNATURES = {
    "check_proof": "problem solution theorem project certify timeout sandbox",
    "run_campaign": "problems name models budget max_total_usd project sandbox results",
    "resume_campaign": "name max_total_usd results",
    "report_campaign": "name results",
    "audit_campaign": "name seal recheck project results",
    "grade_response": "response gold_answer verification tolerance prompt",
}


def test_every_name_and_argument_is_still_there():
    assert {*SIGNATURES, "Receipt", "Grade", "ErdosError", "BadInput", "SetupFault"} <= {
        *harness.__all__
    }
    assert all(getattr(harness, name).__doc__ for name in harness.__all__)
    for name, arguments in SIGNATURES.items():
        found = list(inspect.signature(getattr(harness, name)).parameters)
        assert found[: len(arguments.split())] == arguments.split()


def test_checking_from_a_notebook(pipeline):
    async def cell():
        return harness.check_proof(TRUE, CASES / "shared_proof"), harness.check_proof(
            TRUE, CASES / "axiom/Solution.lean"
        )

    proved, cheated = asyncio.run(cell())
    assert isinstance(proved, harness.Receipt) is True
    assert proved.verdict == "proved"
    assert cheated.to_json()["reason"] == "axiom"
    with pytest.raises(harness.BadInput, match=r"holds no Solution\.lean"):
        harness.check_proof(TRUE, CASES)


def test_a_fault_is_raised_and_the_campaign_resumes(small, serve):
    server = serve(lambda _: fail(401))
    where = {"results": small.results}
    model = small.file(
        "m.toml", f'model = "openai/gpt-6.2-sol"\nbase_url = "{server.url("openai")}"'
    )
    with pytest.raises(harness.SetupFault, match="can be resumed"):
        harness.run_campaign("idm", name="test", models=[model], max_total_usd=5, **where)
    server.script = lambda _: Turn("The final answer is: 60")
    report = harness.resume_campaign("test", **where)
    assert report["models"][0]["solved"] == 1
    assert report == harness.report_campaign("test", **where)
    assert harness.audit_campaign("test", seal=report["seal"], recheck=True, **where)["ok"]
    assert not harness.audit_campaign("test", seal="0" * 64, **where)["ok"]


@pytest.mark.parametrize("in_a_notebook", [False, True])
def test_ctrl_c_pauses_a_campaign_cleanly_and_it_resumes(small, serve, in_a_notebook):
    may_answer = threading.Event()

    def interrupt(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Turn("Hm.", hold=may_answer)

    def run():
        harness.run_campaign(small.problems, name="test", models=[model], results=small.results)

    async def cell():
        run()

    server = serve(interrupt)
    model = small.file(
        "m.toml", f'model = "openai/gpt-6.2-sol"\nbase_url = "{server.url("openai")}"'
    )
    # A notebook's loop leaves SIGINT to Python, which `asyncio.run` does not.
    with closing(asyncio.new_event_loop()) as loop, pytest.raises(KeyboardInterrupt):
        loop.run_until_complete(cell()) if in_a_notebook else run()
    may_answer.set()
    attempt = small.ledger.attempt("test/1")
    assert not attempt.is_leased
    assert attempt.facts.message == "The runner was stopped."
    assert attempt.spend.reserved == 0
    assert attempt.spend.unconfirmed > 0
    server.script = lambda _: Turn("Hm.")
    report = harness.resume_campaign("test", results=small.results)
    assert report["models"][0]["outcomes"] == {"gave_up": 1}


def test_grading():
    assert harness.grade_response("About 3.14", 3.1416, "numeric_tolerance", tolerance=0.01).correct
    with pytest.raises(harness.BadInput, match="needs a tolerance"):
        harness.grade_response("3", 3, "numeric_tolerance")


def test_the_kernels_that_are_named_are_the_ones_asked(pipeline, lab, tmp_path):
    missing = [f"nanoda={tmp_path}/absent"]
    with pytest.raises(harness.BadInput, match=r"no program .*absent to certify with"):
        harness.check_proof(TRUE, CASES / "shared_proof", certify_with=missing)
    with pytest.raises(harness.BadInput, match=r"no program .*absent to certify with"):
        harness.run_campaign(
            TRUE, name="test", models=["baseline"], results=lab.results, certify_with=missing
        )
    with pytest.raises(harness.BadInput, match="is a list"):
        harness.check_proof(TRUE, CASES / "shared_proof", certify_with="none")
    with pytest.raises(harness.BadInput, match="recheck=False"):
        harness.audit_campaign("test", recheck=False, certify_with=["none"])
