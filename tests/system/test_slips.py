"""What a newcomer types by mistake is named, and the manual keeps up with the options."""

import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT, TUTTI, profile, tutti


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("stats r", 1, "did you mean r.tutti?"),
        ("stats -f r.tutti", 2, "unknown --format 'r.tutti'"),
        ("analyze -f r.tutti", 2, "unknown --format 'r.tutti'"),
        ("stats --window 500s/600s r.tutti", 0, "begins after the run"),
        ("analyze --window 500s/ r.tutti", 0, "begins after the run"),
        ("stats --window 1/2 r.tutti", 0, "counts nanoseconds"),
        ("export -o x.csv r.tutti", 2, "writes no CSV"),
        ("profile -o - true", 2, "cannot go to standard output"),
        ("launch --pid 1", 2, "launch starts a program"),
    ],
)
def test_a_slip_is_named(words, status, said):
    profile("sleep", "0.01")
    assert said in tutti(*words.split(), status=status).stderr
    assert [path.name for path in Path().iterdir()] == ["r.tutti"]


def test_an_output_that_ends_in_a_slash_is_a_folder():
    for _ in range(2):
        tutti("profile", "-o", "runs/", "true")
    tutti("stats", "-r", "cpu_sum", "-o", "tables/", "runs/report2.tutti")
    made = sorted(map(str, Path().glob("*/*")))
    assert made == ["runs/report1.tutti", "runs/report2.tutti", "tables/cpu_sum.csv"]


@pytest.mark.parametrize("word", ["status", "--help", "--version"])
def test_output_that_is_lost_is_a_failure(word):
    with open("/dev/full", "w") as full:
        done = subprocess.run([TUTTI, word], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "cannot write to standard output" in done.stderr


def test_the_manual_has_every_option():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = re.findall(r"^  (\w+) ", tutti("--help").stdout, re.MULTILINE)
    helps = "".join(tutti(command, "--help").stdout for command in commands)
    options = set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", helps, re.MULTILINE))
    assert len(options) > 100
    assert options - set(re.findall(r"--[\w-]+", manual)) == set()
