"""A report of each format version gives the answers that it gave when it was made.

Each is of `examples/pipeline --batched`. Tables may gain columns.
"""

import hashlib
import json
import re

import pytest
from support import ROOT, Report, tutti

FOLDER = ROOT / "tests" / "fixtures" / "reports"
NEWEST = int(re.search(r"This is version (\d+)", (ROOT / "docs" / "format.md").read_text())[1])


@pytest.mark.parametrize("version", range(1, NEWEST + 1))
def test_it_gives_the_same_answers(version):
    path = FOLDER / f"version{version}.tutti"
    answers = json.loads(path.with_suffix(".json").read_text())
    assert int.from_bytes(path.read_bytes()[8:12], "little") == version
    for sql, digest in answers["sql"].items():
        lines = sorted(tutti("query", "-f", "csv", path, sql).stdout.splitlines())
        assert hashlib.sha256("\n".join(lines).encode()).hexdigest() == digest, sql
    for name, rows in answers["stats"].items():
        assert [{key: row[key] for key in rows[0]} for row in Report(path).stats(name)] == rows
