"""The pages, as people who watch and people who submit use them, read over HTTP."""

import html
import io
import re
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest
import records
from helpers import PROOF, Lab, wait_until
from serving import SET, TOKEN, WRONG, start, upload, verdict_of, zipped

from harness.report.render.plots import budget_plot
from harness.report.render.typesetting import mathematics
from harness.sandbox import Box, Mount, run

PAGE = {"accept": "text/html"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, pipeline):
    with Lab(tmp_path_factory.mktemp("pages")) as lab:
        client = start(lab, "--max-rate=100000", "--problems=calibration")
        client.lab = lab
        yield client
        assert "Traceback" not in (lab.folder / "runner.log").read_text()


def box_of(response):
    return html.unescape(re.search(r"(?s)<textarea[^>]*>\n(.*)</textarea>", response.text)[1])


def send(client, text, problem="double", **fields):
    return client.post(
        "/submissions", data={"problem": problem, "text": text, **fields}, files={"file": ("", b"")}
    )


def receipt_of(client, response):
    address = response.headers["location"]
    wait_until(lambda: client.get(f"/api{address}").json()["state"] == "done", 300)
    return client.get(address).text


def test_a_problems_page_has_its_definitions_a_working_start_and_a_download_that_builds(
    site, pipeline, loop, tmp_path
):
    wait_until(
        lambda: "waiting to be compiled" not in site.get("/problems/supply_of_primes").text, 300
    )
    text = site.get("/problems/supply_of_primes").text
    assert all(
        words in text
        for words in (
            "Erdos/Prelude.lean",
            "InfinitelyMany",
            "<dd>4.33.0</dd>",
            '<span class="kn">',
        )
    )
    zipfile.ZipFile(io.BytesIO(site.get("/downloads/supply_of_primes").content)).extractall(
        tmp_path
    )
    built = loop.run(
        run(
            pipeline.sandbox,
            Box([Mount(tmp_path, "/d", writable=True)], cwd="/d/solution"),
            ["lake", "build"],
        )
    )
    assert built.ok is True, built.stdout + built.stderr
    assert "Built Solution" in built.stdout, built.stdout + built.stderr
    finished = box_of(site.get("/problems/double")).replace(
        "sorry", "intro n; unfold double; omega", 1
    )
    assert "accepted this proof" in receipt_of(site, send(site, finished))
    assert "About a third are false" in site.get("/problems").text
    assert "sum_of_odds" not in site.get("/problems", params={"q": "fibonacci"}).text


@pytest.mark.slow
def test_a_problems_page_does_not_wait_for_a_statement_that_is_slow_to_compile(lab):
    statement = f"#eval IO.sleep 14000 -- {lab.folder}\ntheorem foo : True := sorry\n"
    client = start(lab, "--max-rate=100000", "--problems", lab.file("slow.lean", statement))
    early = client.get("/problems/slow")
    assert "waiting to be compiled" in early.text
    assert box_of(early) == ""
    wait_until(lambda: "foo.proof" in box_of(client.get("/problems/slow")), 300)


def test_a_rejected_proof_is_marked_on_its_line_and_can_be_edited_and_a_second_click_sends_nothing(
    site,
):
    first, second = (send(site, WRONG, form="one") for _ in range(2))
    assert (
        first.headers["location"]
        == second.headers["location"]
        != send(site, WRONG, form="two").headers["location"]
    )
    receipt = receipt_of(site, first)
    assert re.search(r'(?s)"line faulty">[^\n]*nonsense.*?"fault">Unknown identifier', receipt)
    assert (
        box_of(site.get(html.unescape(re.search(r'href="([^"#]*)#form">Edit and', receipt)[1])))
        == WRONG
    )


def test_the_limits_are_the_stated_ones_and_ignored_folders_do_not_count(site):
    assert send(site, PROOF + "-" * 5 * 2**20).status_code == 303
    too_large = site.post("/submissions?problem=double", data={"text": "-" * 32 * 2**20})
    assert too_large.status_code == 413
    assert "Check it" in too_large.text
    files = {
        "Solution.lean": PROOF,
        ".lake/big": " " * 257 * 2**20,
        **{f".git/{n}": "" for n in range(1500)},
    }
    with tarfile.open(fileobj=(tarred := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(name)).size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    for content in (zipped(files), tarred.getvalue()):
        assert verdict_of(site, upload(site, content))["verdict"] == "proved"
    errors = [
        site.post("/api/submissions", json=body).json()["error"]
        for body in ({}, {"problem": 1, "solution": ""})
    ]
    assert errors == [
        "The field `problem` is missing.",
        "The field `problem` should be a valid string.",
    ]


def test_problems_are_found_by_difficulty_and_by_number(lab):
    entry = '[[problem]]\nid = "{}"\nstatement = "theorem t : True := sorry"\n{}\n'
    numbered = entry.format("alpha", "erdos = 4321")
    lab.file(
        "mine.toml", numbered + entry.format("beta", 'erdos = 432\nlabels = { band = "fiendish" }')
    )
    client = start(lab, "--problems=mine.toml")
    for words, wanted, other in [
        ("#4321", "alpha", "beta"),
        ("432", "beta", "alpha"),
        ("fiendish", "beta", "alpha"),
    ]:
        page = client.get("/problems", params={"q": words}).text
        assert f">{wanted}<" in page
        assert f">{other}<" not in page


def test_a_receipts_page_shows_some_of_many_files_and_the_faulty_one_among_them(site):
    files = {f"Solution/Part{number:02}.lean": "" for number in range(32)}
    files["Solution/Part31.lean"] = "example : False := trivial\n"
    imports = "".join(f"import Solution.Part{number:02}\n" for number in reversed(range(32)))
    answer = verdict_of(site, upload(site, zipped(files | {"Solution.lean": imports})))
    page = site.get(f"/submissions/{answer['id']}").text
    assert "These are 30 of its 33 files." in page
    assert "<h2>Solution/Part31.lean</h2>" in page


def test_a_history_follows_the_statement_and_refusals_keep_the_text(lab):
    client = start(lab)
    name = verdict_of(
        client, client.post("/api/submissions", json={"problem": "double", "solution": PROOF})
    )["id"]
    changed = lab.file(
        "changed.toml", SET.replace('id = "double"', 'id = "renamed"\nstatus = "solved"')
    )
    client = start(lab, "--problems", changed, "--max-rate=7", env={"ERDOS_TOKEN": TOKEN})
    assert (
        client.get("/problems?q=a", headers=PAGE).headers["location"]
        == "/login?next=%2Fproblems%3Fq%3Da"
    )
    logged_out = send(client, "my draft")
    assert logged_out.status_code == 401
    assert box_of(logged_out) == "my draft"
    assert "Challenge" not in logged_out.text
    as_a_file = client.post(
        "/submissions", data={"problem": "double"}, files={"file": ("Solution.lean", PROOF)}
    )
    assert "choose its file again" in as_a_file.text
    assert (
        box_of(
            client.post("/login", data={"token": TOKEN, "problem": "double", "text": "my draft"})
        )
        == "my draft"
    )
    for wanted, reached in [
        ("/problems?q=a", "/problems?q=a"),
        ("//other.invalid", "/"),
        ("/\\other.invalid", "/"),
        ("/\t/x", "/"),
    ]:
        assert (
            client.post("/login", data={"token": TOKEN, "next": wanted}).headers["location"]
            == reached
        )
    assert name in client.get("/problems/renamed").text
    busy = send(client, "my draft")
    assert busy.status_code == 429
    assert box_of(busy) == "my draft"


def test_the_audit_page_notices_a_deleted_event_and_vouches_for_no_outside_claim(site):
    lab = site.lab
    records.campaign(lab.ledger, "audited", records.problem_set("ab"))
    assert all(
        words in site.get("/campaigns/audited/audit").text
        for words in (">passed<", "Worked out on")
    )
    with closing(sqlite3.connect(f"{lab.results}/ledger.sqlite")) as database, database:
        database.execute("UPDATE events SET at = 5 WHERE chain = 'audited/1' AND seq = 1")
        database.commit()
        assert ">failed<" in site.post("/campaigns/audited/audit", follow_redirects=True).text
        records.campaign(lab.ledger, "cut", records.problem_set("ab"))
        assert site.get("/api/campaigns/cut/audit").json()["ok"]
        database.execute("DELETE FROM events WHERE chain = 'cut/1' AND seq = 2")
    assert ">failed<" in site.get("/campaigns/cut/audit").text
    claims = lab.file("claims.csv", "problem,model,outcome\na,theirs,proved\n")
    lab.erdos("claims", claims, "--name=theirs", "--source=a blog")
    page = site.get("/campaigns/theirs/audit").text
    assert "Reported, not verified" in page
    assert ">passed<" not in page


def test_every_page_shows_corrections_as_the_report_does(site):
    lab = site.lab
    records.campaign(
        lab.ledger,
        "mended",
        records.problem_set("abc"),
        lambda each: ("proved", 200 if each.problem == "a" else 10),
    )
    lab.erdos(
        "correct", "reprice", "mended", "--model=m", "--price=0,2", "--reason=The price was wrong."
    )
    lab.erdos("correct", "retire", "mended", "c", "--reason=It is misstated.")
    status, report = (site.get(f"/api/campaigns/mended{end}").json() for end in ("", "/report"))
    assert status["solved"] == 1
    assert report["models"][0]["solved"] == 1
    assert status["cost_usd"] == "440"
    assert all(
        words in site.get("/attempts/mended/1").text
        for words in ("solved over cap", "$400.00", "As run, it was proved")
    )
    assert all(
        words in site.get("/campaigns/mended").text
        for words in ("solved over cap, corrected", ">retired<", "$440.00")
    )
    assert (
        site.get("/campaigns/mended/attempts", params={"q": "retired"}).text.count(
            'href="/attempts/'
        )
        == 1
    )
    assert site.post("/attempts/mended/1/stop").status_code == 403


def test_tied_models_have_lines_of_their_own_in_the_budget_plot(site):
    problems = records.problem_set("ab")
    records.campaign(
        site.lab.ledger, "tied", problems, lambda _: ("proved", 10), models=["first", "second"]
    )
    first, second = budget_plot(site.get("/api/campaigns/tied/report").json()["models"], 300)[
        "lines"
    ]
    assert first[1] != second[1]
    assert all(path in site.get("/campaigns/tied").text for _, path in (first, second))


def test_submissions_can_be_filtered(site):
    name = verdict_of(
        site, site.post("/api/submissions", json={"problem": "double", "solution": WRONG})
    )["id"]
    filters = [{"q": "double"}, {"state": "rejected"}, {"q": "fibonacci"}, {"state": "proved"}]
    assert [name in site.get("/submissions", params=each).text for each in filters] == [
        True,
        True,
        False,
        False,
    ]


def test_the_problem_list_has_a_column_of_words_only_where_a_problem_has_some(site):
    pages = [
        site.get("/problems", params={"q": name}).text for name in ("double", "gaps_between_primes")
    ]
    assert [("/problems/" in page, "In words" in page) for page in pages] == [
        (True, True),
        (True, False),
    ]


def test_lists_are_paged(site):
    records.register(site.lab.ledger, "many", records.problem_set([f"p{n}" for n in range(150)]))
    pages = [
        site.get("/campaigns/many/attempts", params={"page": number}).text for number in (1, 2)
    ]
    assert [(page.count('href="/attempts/'), 'rel="next"' in page) for page in pages] == [
        (100, True),
        (50, False),
    ]
    assert site.get("/attempts/many/150").status_code == 200


def test_mathematics_is_typeset_and_stays_text():
    typeset = mathematics(
        r"For $x^2 \le 1$, pay $3 or $5. $\text{<script>}\href{javascript:a}{b}$ $\frac{$ <b>"
    )
    assert all(
        part in typeset
        for part in ("<msup><mi>x</mi><mn>2</mn></msup>", "pay $3 or $5.", "&lt;b&gt;")
    )
    assert not any(part in typeset for part in ("<script", "href="))
