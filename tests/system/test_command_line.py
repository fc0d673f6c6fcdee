"""Options, output names, and errors before the program starts."""

import os
import re
import socket
import sys
from pathlib import Path

import pytest
from support import ROOT, Report, built, profile, run, tutti


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("profile", 2, "needs a program"),
        ("profil touch ran", 2, "did you mean 'profile'?"),
        ("profile ./absent", 1, "cannot run ./absent: No such file or directory"),
        ("profile absent", 1, "not found on PATH"),
        ("profile /etc/passwd", 1, "Permission denied"),
        ("profile /etc", 1, "Is a directory"),
        ("profile --trase nvtx touch ran", 2, "did you mean '--trace'?"),
        ("profile --out x touch ran", 2, "did you mean '--output'?"),
        ("profile -output x touch ran", 2, "did you mean '--output'?"),
        ("profile -z touch ran", 2, "unknown option '-z'"),
        ("profile -t nvtx,opncl touch ran", 2, "did you mean 'opencl'?"),
        ("profile -o", 2, "--output needs a value"),
        ("profile -o --stats touch ran", 2, "--output needs a value"),
        ("profile --stats=yes touch ran", 2, "takes true or false"),
        ("profile --on-full block touch ran", 2, "choose wait or drop"),
        ("profile --linger soon touch ran", 2, "takes a time"),
        ("profile -e NAME touch ran", 2, "takes NAME=VALUE"),
        ("profile -o absent/r touch ran", 1, "cannot write absent/r.tutti: No such file"),
        ("profile -o /proc/r touch ran", 1, "cannot write /proc/r.tutti"),
        ("profile -o r%z touch ran", 2, "has %z"),
        ("profile -o r% touch ran", 2, "none of %p"),
        ("profile -o %q{NO_SUCH_VARIABLE} touch ran", 2, "NO_SUCH_VARIABLE, which is not set"),
        ("stats", 2, "needs a report"),
        ("stats absent.tutti", 1, "cannot read absent.tutti: No such file"),
        ("stats /etc/passwd", 1, "cannot read /etc/passwd"),
        ("stats /proc/sys/fs", 1, "is a folder"),
        ("stats -r nvtx_summ x", 2, "did you mean 'nvtx_sum'?"),
        ("stats -f xlsx x", 2, "choose table, csv or json"),
        ("query x", 2, "one SQL statement"),
        ("export -t jsn x", 2, "did you mean 'json'?"),
        ("stats -f r.tutti", 2, "unknown --format 'r.tutti'"),
        ("analyze -f r.tutti", 2, "unknown --format 'r.tutti'"),
        ("export -o x.csv r.tutti", 2, "writes no CSV"),
        ("profile -o - true", 2, "cannot go to standard output"),
        ("launch --pid 1", 2, "launch starts a program"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(words, status, message):
    done = tutti(*words.split(), status=status)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert (done.stdout, os.listdir()) == ("", [])


def test_an_existing_report_is_replaced_only_on_request():
    existing = Path("r.tutti")
    existing.write_text("precious")
    script = Path("script")
    script.write_text("#!/no/interpreter\n")
    script.chmod(0o755)
    assert "already exists" in tutti("profile", "-o", "r", "touch", "ran", status=1).stderr
    tutti("profile", "-f", "false", "-o", "r", "touch", "ran", status=1)
    assert "interpreter" in tutti("profile", "-f", "-o", "r", "./script", status=1).stderr
    assert (existing.read_text(), sorted(os.listdir())) == ("precious", ["r.tutti", "script"])
    tutti("profile", "-f", "true", "--output=r.tutti", "true")
    assert Report().meta("command") == "true"


def test_output_names():
    pattern = "%h-%q{JOB}-100%%-%p"
    pid = tutti("profile", "-o", pattern, "sh", "-c", "echo $$", env={"JOB": "%p"}).stdout.strip()
    for _ in range(2):
        tutti("profile", "true")
    expected = {f"{socket.gethostname()}-%p-100%-{pid}.tutti", "report1.tutti", "report2.tutti"}
    assert set(os.listdir()) == expected


def test_parsing_stops_at_the_program():
    assert profile("printf", "%s,", "-o", "--stats", "--").stdout == "-o,--stats,--,"
    assert profile("--stats", "--", "true").meta("command") == "true"
    assert profile("-e", "A=1,2,B=3", "sh", "-c", "echo $A $B").stdout == "1,2 3\n"


def test_other_profilers_command_lines_work_with_a_note():
    words = ["-t", "opengl,hgtx,osrt", "--sample=none", "--cuda-memory-usage", "true", "--gpuctxsw"]
    report = profile(*words, built("family"), "leaf", "x")
    assert report.counts() == {"x": 1}
    assert "cannot trace opengl," in report.stderr and "--gpuctxsw has no effect" in report.stderr


def test_the_summary_is_short_and_on_standard_error():
    report = profile(built("annotations"), "basics")
    lines = [line for line in report.stderr.splitlines() if "slow_clock" not in line]
    assert report.stdout == "" and len(lines) == 4
    assert "wrote r.tutti" in lines[0] and lines[1].endswith("1 x  outer")
    with_tables = profile("--stats", built("annotations"), "basics")
    assert with_tables.stdout == "" and "(nvtx_sum)" in with_tables.stderr
    assert profile("-q", "/bin/true").stderr == ""


def test_environment_values_are_stored_only_on_request():
    env = {"TOKEN": "hunter2", "JOB": "007"}
    everything = (
        "SELECT key || value FROM meta UNION SELECT name FROM tracks "
        "UNION SELECT message FROM diagnostics"
    )
    report = profile("sh", "-c", "env true $TOKEN", env=env)
    assert "hunter2" not in str(report.column(everything))
    report = profile("--record-env", "JOB", "true", env=env)
    assert report.rows("SELECT * FROM meta WHERE key LIKE 'env.%'") == [("env.JOB", "007")]
    assert profile("--record-env", "all", "true", env=env).meta("env.TOKEN") == "hunter2"


def test_closed_streams_do_not_harm_the_report():
    report = profile(built("family"), "leaf", "x", preexec_fn=lambda: os.closerange(0, 3))
    assert (report.counts(), report.diagnostics()) == ({"x": 1}, {})


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = re.findall(r"^  (\w+) ", tutti("--help").stdout, re.MULTILINE)
    assert len(commands) >= 16
    for command in commands:
        text = tutti(command, "--help").stdout
        assert "Examples:" in text, command
        words = [word for line in text.splitlines() for word in line[:32].split()]
        options = [word for word in words if word[:2] == "--"]
        assert options and [option for option in options if f"`{option}" not in manual] == []


def test_the_include_check_refuses_an_upward_include():
    Path("src/store").mkdir(parents=True)
    Path("src/store/a.c").write_text('#include "model/model.h"\n')
    done = run(sys.executable, ROOT / "scripts" / "check_includes.py", "src", status=1)
    assert "store may include only lower layers" in done.stderr
