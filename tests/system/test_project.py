"""--project, --exe, --args and --dir."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import ROOT, TUTTI, Report, built, profile, tutti

TELLER = """#!/usr/bin/python3 -IS
import json, os, sys
print(json.dumps({"args": sys.argv[1:], "dir": os.getcwd(), "env": dict(os.environ)}))
"""
LEAN = "sample = none\ntrace = nvtx\npython-sampling = false\n"


@pytest.fixture(autouse=True)
def teller():
    Path("work/data").mkdir(parents=True)
    Path("work/tell").write_text(TELLER)
    Path("work/tell").chmod(0o755)


def told(text, *words):
    Path("work/p").write_bytes(text if isinstance(text, bytes) else (text + LEAN).encode())
    return json.loads(tutti("profile", "--project", "work/p", *words).stdout)


def refusal(text, *words, status=2):
    Path("work/p").write_text(text)
    done = tutti("profile", "--project", "work/p", *words, status=status)
    assert not done.stdout
    assert not list(Path().rglob("*.tutti"))
    return done.stderr


def test_it_gives_the_program_its_arguments_folder_and_environment():
    seen = told("exe = ./tell\nargs = -n 4\nargs = last\ndir = data\nenv-var = A=1\ne = B=x y\n")
    assert seen["args"] == ["-n", "4", "last"]
    assert seen["dir"] == seen["env"]["PWD"] == str(Path("work/data").resolve())
    assert (seen["env"]["A"], seen["env"]["B"]) == ("1", "x y")
    assert Report("report1.tutti").value("SELECT count(*) FROM samples") == 0


def test_paths_are_relative_to_the_file():
    Path("work/classes.json").write_text('{"copy": ["x"]}')
    Path("work/rules.json").write_text('[{"module": "os"}]')
    seen = told(
        "exe = tell\noutput = data/run\nkernel-classes = classes.json\ndebug-symbols = data, .\n"
        "python-functions-trace = module:json, rules.json\n"
    )
    assert seen["dir"] == str(Path("work").resolve())
    assert Path("work/data/run.tutti").exists()


def test_a_percent_sign_in_the_files_folder_is_no_pattern():
    Path("work").rename("5%p")
    Path("5%p/p").write_text("exe = true\noutput = run%n\n" + LEAN)
    tutti("profile", "--project", "5%p/p")
    assert Path("5%p/run1.tutti").exists()


def test_arguments_are_parted_as_by_a_shell():
    words = r"""--a "b c" 'd "e' f\ g "h\"i" '' j#k "# l" "m\n" $HOME *"""
    assert told(f"exe = tell\nargs = {words} # remark\n")["args"] == shlex.split(words)


def test_the_command_line_wins():
    text = "exe = tell\nargs = a\noutput = old\nenv-var = A=1,B=2\nsample-period = 1000000\n"
    seen = told(text, "-o", "new", "-e", "B=3", "--args", "--b c", "--sample-frequency", "99")
    assert (seen["args"], seen["env"]["A"], seen["env"]["B"]) == (["--b", "c"], "1", "3")
    assert [path.name for path in Path().rglob("*.tutti")] == ["new.tutti"]


def test_another_program_gets_neither_the_arguments_nor_the_files_folder():
    seen = told("exe = false\nargs = a\n", "work/tell", "b")
    assert (seen["args"], seen["dir"]) == (["b"], os.getcwd())


def test_a_list_on_the_command_line_replaces_the_files():
    Path("p").write_text(f"exe = {built('pipeline')}\ntrace = opencl\nsample = none\n")
    report = profile("--project", "p", "-t", "nvtx")
    assert report.column("SELECT DISTINCT source FROM spans WHERE kind != 'overhead'") == ["nvtx"]


@pytest.mark.parametrize(
    "lines",
    [
        "start-after-frames = 9\nmax-duration-ms = 1",
        "capture-range = nvtx\nnvtx-capture = step\ncapture-range-end = stop",
        "keep-last = 1s\ntrigger = step>1s\nkeep-after = 1s",
    ],
)
def test_a_start_condition_or_limit_replaces_the_files(lines):
    Path("p").write_text(f"exe = {built('puppet')}\n{lines}\n{LEAN}")
    script = "ranges 2\nbegin\nranges 3\nend\nranges 4\n"
    report = profile("--project", "p", "-c", "tutti", "--duration", "1h", input=script)
    assert report.counts() == {"range": 3}


def test_conditions_that_conflict_within_the_file_are_refused():
    said = refusal("exe = tell\ndelay = 1\nstart-later\nquiet\n")
    assert "work/p:3: --delay and --start-later conflict" in said


def test_launch_reads_it_too():
    Path("work/p").write_text("exe = tell\nargs = a\n" + LEAN)
    assert json.loads(tutti("launch", "--project", "work/p").stdout)["args"] == ["a"]


CLEAN = "# remark\nexe = tell\nargs = é 'b c'\nenv-var = A=1\nquiet\n" + LEAN


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("utf-16"),
        CLEAN.replace(" = ", "\u00a0=\t").replace("\n", "\u00a0\n\n  ").encode(),
        CLEAN.replace(" = ", " ").replace("\n", "  # remark\n--").removesuffix("--").encode(),
        CLEAN.replace(" = ", ": ").replace("A=1", '"A=1"').rstrip().encode(),
    ],
    ids=["windows", "utf-16", "blanks", "as options", "colons"],
)
def test_other_ways_of_writing_it_mean_the_same(text):
    seen = told(text)
    assert (seen["args"], seen["env"]["A"]) == (["é", "b c"], "1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tarce = nvtx", "unknown option 'tarce'; did you mean 'trace'?"),
        ("ON_FULL = drop", "did you mean 'on-full'?"),
        ("trace = nvtx,opnecl", "did you mean 'opencl'?"),
        ("linger", "needs a value"),
        ("stats = yes", "takes true or false"),
        ("exe = false", "already given on line 1"),
        ("args = 'open", "not closed"),
        ('output = "open', "does not end with it"),
        ("args = \u201ca b\u201d", "curly quote"),
        ("[profile]", "expected a line such as"),
        ("project = p", "belongs on the command line"),
        ("dir = missing", "'work/missing': No such file"),
        ("output = %z", "%"),
        ("kernel-classes = missing.json", "cannot read work/missing.json"),
        ("env-var = A", "NAME=VALUE"),
    ],
)
def test_a_mistake_is_named_by_line(line, cause):
    said = refusal(f"exe = tell\n\n{line}\nenv-var = Z=1\nosrt-threshold = 5us\n")
    assert said.startswith("tutti: work/p:3: ")
    assert cause in said


def test_every_option_has_its_bad_value_named_by_line():
    names = re.findall(r"^  (?:-\w, |    )--([\w-]+)", tutti("profile", "--help").stdout, re.M)
    refused = 0
    for name in sorted(set(names) - {"exe"}):
        Path("p").write_text(f"exe = ./absent\n{name} = ?junk\n")
        done = subprocess.run([TUTTI, "profile", "--project", "p"], capture_output=True, text=True)
        place = "p:1: cannot run" if "absent" in done.stderr else "p:2: "
        assert done.stderr.splitlines()[-1].startswith(f"tutti: {place}"), (name, done.stderr)
        refused += done.returncode == 2
    assert refused > 40


def test_a_mistake_on_the_command_line_is_not_blamed_on_the_file():
    said = refusal("exe = tell\nlinger = 1s\nosrt-threshold = 0\n", "--sample-frequency", "0")
    assert said.startswith("tutti: --sample-frequency")


def test_a_missing_program_or_file_is_named():
    assert re.search("work/p:2: cannot run .*work/gone", refusal("\nexe = ./gone\n", status=1))
    assert "work/p names no program" in refusal("# empty\n")
    assert "cannot read gone: No such" in tutti("profile", "--project", "gone", status=2).stderr


def test_the_example_runs():
    example = ROOT / "examples" / "pipeline.project"
    assert profile("--project", example, "--exe", built("pipeline")).counts("kernel")


def test_nsight_graphics_spellings_need_no_command():
    words = ["--exe=work/tell", "--args=a 'b c'", "--dir=work/data", "-s", "none"]
    done = tutti("--activity=GPU Trace Profiler", "--platform=Windows", *words)
    seen = json.loads(done.stdout)
    assert (seen["args"], seen["dir"]) == (["a", "b c"], str(Path("work/data").resolve()))
    assert "--platform has no effect" in done.stderr
    assert Path("report1.tutti").exists()
    assert "can only be" in tutti("--activity=Frame Debugger", *words, status=2).stderr
    assert "not both" in tutti("profile", "--exe=true", "false", status=2).stderr
