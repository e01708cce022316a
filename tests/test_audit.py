"""Whatever is done to the record, the audit says so."""

import json
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from decimal import Decimal

import pytest
import records
from helpers import PROOF, Lab
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import Turn, fail, one_by_one, write

from harness.audit.bundle import Bundle, write_bundle
from harness.audit.campaign import audit
from harness.audit.evidence import LedgerEvidence
from harness.errors import ErdosError
from harness.ledger import Ledger
from harness.records.attempt_events import Reserved, Settled
from harness.records.events import Event

RESULTS = {"a": ("proved", 20), "b": ("cost_limit", 300), "c": ("disproved", "0.5")}


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("sealed")) as lab:
        lab.seal = records.campaign(
            lab.ledger, "test", records.problem_set("abc"), lambda a: RESULTS[a.problem]
        )
        write_bundle(lab.ledger, "test", lab.folder / "test.zip", transcripts=True)
        assert audit(LedgerEvidence(lab.ledger, "test"), [lab.seal]).faults == []
        assert audit(Bundle(lab.folder / "test.zip"), [lab.seal]).faults == []
    return lab


def faults_after(sealed, folder, *statements, seal=True):
    shutil.copy(sealed.folder / "results/ledger.sqlite", folder)
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as connection, connection:
        for statement in statements:
            statement(connection) if callable(statement) else connection.execute(statement)
    with Ledger(str(folder)) as ledger:
        return audit(LedgerEvidence(ledger, "test"), [sealed.seal] * seal).faults


def forge_again(connection):
    """As a careful forger would: every hash, head and length is made to fit."""
    registration = ""
    for (chain,) in connection.execute(
        "SELECT DISTINCT chain FROM events ORDER BY chain"
    ).fetchall():
        head = registration
        rows = connection.execute(
            "SELECT rowid, * FROM events WHERE chain = ? ORDER BY seq", [chain]
        ).fetchall()
        for seq, (rowid, _, _, kind, at, data, blobs, _) in enumerate(rows):
            head = Event(chain, seq, kind, at, json.loads(data), json.loads(blobs)).hash_after(head)
            registration = registration or head
            connection.execute(
                "UPDATE events SET seq = ?, hash = ? WHERE rowid = ?", [seq, head, rowid]
            )
        for table in ("campaigns", "attempts"):
            connection.execute(
                f"UPDATE {table} SET head = ?, length = ? WHERE id = ?", [head, len(rows), chain]
            )


@settings(max_examples=120)
@given(data=st.data(), careful=st.booleans())
def test_any_edit_deletion_reordering_or_truncation_is_caught_against_the_seal(
    sealed, tmp_path_factory, data, careful
):
    def tamper(connection):
        chain, seq = data.draw(
            st.sampled_from(
                connection.execute("SELECT chain, seq FROM events ORDER BY 1, 2").fetchall()
            )
        )
        key, content = data.draw(
            st.sampled_from(connection.execute("SELECT * FROM blobs ORDER BY content").fetchall())
        )
        this = f"chain = '{chain}' AND seq = {seq}"
        other = f"chain = '{chain}' AND seq = {abs(seq - 1)}"
        longer = zlib.compress(zlib.decompress(content) + b" ")
        changes = [
            [f"UPDATE events SET at = at + 1 WHERE {this}"],
            [f"UPDATE events SET kind = 'said' WHERE {this}"],
            [f"UPDATE events SET data = json_set(data, '$.usd', '0.001') WHERE {this}"],
            [f"DELETE FROM events WHERE {this}"],
            [f"DELETE FROM events WHERE chain = '{chain}' AND seq >= {seq}"],
            [
                f"UPDATE events SET seq = -1 WHERE {this}",
                f"UPDATE events SET seq = {seq} WHERE {other}",
                f"UPDATE events SET seq = {abs(seq - 1)} WHERE seq = -1",
            ],
            [f"DELETE FROM blobs WHERE hash = '{key}'"],
            [f"UPDATE blobs SET content = x'{content[:-3].hex()}' WHERE hash = '{key}'"],
            [f"UPDATE blobs SET content = x'{longer.hex()}' WHERE hash = '{key}'"],
        ]
        for statement in data.draw(st.sampled_from(changes)):
            connection.execute(statement)

    assert faults_after(sealed, tmp_path_factory.mktemp("copy"), tamper, *[forge_again] * careful)


UNSEAL = "DELETE FROM events WHERE kind = 'sealed'"


@pytest.mark.parametrize(
    ("statements", "fault"),
    [
        (
            ["UPDATE attempts SET outcome = 'proved' WHERE problem = 'b'"],
            "test/2: the ledger's sums",
        ),
        (["UPDATE attempts SET settled = '1' WHERE problem = 'b'"], "test/2: the ledger's sums"),
        (["DELETE FROM attempts WHERE problem = 'b'"], "test/2: it is missing"),
        (
            ['UPDATE events SET data = replace(data, \'"usd":"20"\', \'"usd":"2"\')'],
            "recorded at $2, and its usage comes to $20",
        ),
        (
            [
                'UPDATE events SET data = replace(data, \'"usd":"300"\', \'"usd":"301"\') WHERE kind = \'reserved\''
            ],
            "reserves past the cap",
        ),
        (
            ["UPDATE events SET data = replace(data, 'cost_limit', 'proved')"],
            "test/2: it ended as proved with no such verdict",
        ),
        (
            ["UPDATE events SET chain = 'test/4' WHERE chain = 'test/2'"],
            "test/4: it was never planned",
        ),
        (
            [
                "UPDATE events SET blobs = (SELECT blobs FROM events WHERE chain = 'test/3' AND kind = 'checked')"
                " WHERE kind = 'checked'"
            ],
            "test/1: its receipt is for another statement",
        ),
    ],
)
def test_even_with_no_seal_a_forged_record_must_add_up(sealed, tmp_path, statements, fault):
    found = faults_after(sealed, tmp_path, *statements, UNSEAL, forge_again, seal=False)
    assert any(fault in each for each in found), found


@settings(max_examples=40)
@given(data=st.data())
def test_any_change_to_a_bundle_is_caught(sealed, tmp_path_factory, data):
    with zipfile.ZipFile(sealed.folder / "test.zip") as original:
        members = {name: original.read(name) for name in original.namelist()}
    lines = members["events.jsonl"].splitlines(keepends=True)
    at = data.draw(st.integers(0, len(lines) - 1))
    blob = data.draw(st.sampled_from(sorted(name for name in members if name.startswith("blobs/"))))
    changes = [
        {"events.jsonl": b"".join(lines[:at])},
        {"events.jsonl": b"".join(lines[:at] + lines[at + 1 :])},
        {"events.jsonl": b"".join([*lines, lines[at]])},
        {"report.json": members["report.json"].replace(b'"solved": 2', b'"solved": 3')},
        {"report.json": members["report.json"].replace(b'"rate": 0.666667', b'"rate": 0.9')},
        {blob: members[blob] + b" "},
        {blob: None},
    ]
    with zipfile.ZipFile(path := tmp_path_factory.mktemp("bundle") / "b.zip", "w") as changed:
        for name, content in (members | data.draw(st.sampled_from(changes))).items():
            if content is not None:
                changed.writestr(name, content)
    assert audit(Bundle(path), [sealed.seal]).faults


def test_a_statement_both_proved_and_disproved_fails_the_audit(small):
    records.campaign(
        small.ledger,
        "test",
        records.problem_set("a"),
        lambda a: (["proved", "disproved"][a.number - 1], 1),
        attempts=2,
    )
    assert (
        "a was proved by test/1 and disproved by test/2"
        in small.erdos("audit", "test", status=1).stdout
    )


def test_recheck_catches_a_receipt_for_a_proof_that_is_none(sealed, lab):
    said = lab.erdos("audit", sealed.folder / "test.zip", "--recheck", status=1).stdout
    assert "test/1: it is recorded as proved, and is now rejected" in said


def test_late_usage_adds_up(small):
    records.register(small.ledger, "test", records.problem_set("a"))
    old = small.ledger.claim("test/1", lease_seconds=-1)
    call = old.reserve(lambda room: Reserved(usd=Decimal(200), model="m"))
    new = small.ledger.claim("test/1")
    with pytest.raises(Exception, match="test/1"):
        old.close(
            Settled(
                call=call.seq,
                usd=Decimal(5),
                usage={"prompt_tokens": 1, "completion_tokens": 5_000_000},
            )
        )
    records.finish(new, "", "cost_limit", 290)
    assert audit(LedgerEvidence(small.ledger, "test")).faults == []
    assert small.report()["models"][0]["cost_usd"] == "295"


def test_a_real_campaigns_bundle_is_audited_without_a_ledger_and_holds_nothing_private(lab, serve):
    statement = (
        "def double (n : Nat) : Nat := n + n\\ntheorem foo (n : Nat) : double n = 2 * n := sorry"
    )
    entries = (
        f'[[problem]]\nid = "shown"\nstatement = "{statement}"\nprivate = {{ answer = "SECRET" }}\n'
    )
    entries += f'[[problem]]\nid = "kept"\nsplit = "hidden"\nstatement = "{statement} -- SECRET"\n'
    server = serve(
        one_by_one(
            fail(500),
            fail(429),
            Turn("CHATTER", write(PROOF).calls),
            Turn("CHATTER", write(PROOF).calls),
        )
    )
    lab.run(server, lab.file("set.toml", entries), "openai")
    seal = lab.report()["seal"]
    for name, flag in {"full.zip": "--transcripts", "lean.zip": "--no-transcripts"}.items():
        lab.erdos("export", "test", "--out", name, flag)
        with zipfile.ZipFile(lab.folder / name) as bundle:
            content = b"".join(map(bundle.read, bundle.namelist()))
        assert b"SECRET" not in content
        assert (b"CHATTER" in content) == (name == "full.zip")
        found = lab.json(
            "audit", name, "--seal", seal, "--recheck", env={"ERDOS_RESULTS": "nowhere"}
        )
        assert "Solves claimed: 2. Checked again: 1. Hidden: 1." in found["notes"]
        assert found["report"]["models"] == json.loads(json.dumps(lab.report()["models"]))
    assert not (lab.folder / "nowhere").exists()
    assert (
        "does not hold the published hash"
        in lab.erdos("audit", "full.zip", "--seal", "0" * 64, status=1).stdout
    )


def test_a_file_that_is_no_bundle_is_bad_input(tmp_path):
    (tmp_path / "b.zip").write_text("nothing")
    with pytest.raises(ErdosError, match="cannot be read as a bundle"):
        Bundle(tmp_path / "b.zip")
