"""What a newcomer types by mistake is named."""

import subprocess
from pathlib import Path

import pytest
from support import TUTTI, profile, tutti


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("stats r", 1, "did you mean r.tutti?"),
        ("stats --window 500s/600s r.tutti", 0, "begins after the run"),
        ("analyze --window 500s/ r.tutti", 0, "begins after the run"),
        ("stats --window 1/2 r.tutti", 0, "counts nanoseconds"),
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
