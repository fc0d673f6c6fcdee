"""Running Tutti as a user would."""

import contextlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TUTTI_BUILD", ROOT / "build"))
TUTTI = BUILD / "bin" / "tutti"
PROBE = BUILD / "lib" / "tutti" / "libtutti-probe.so"
TOOLS = Path(os.environ.get("TUTTI_TOOLS", Path.home() / ".cache" / "tutti-tools"))
NOBODY = ["setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"]
# Leaves out samples, scheduling and OS calls, whose numbers differ from run to run.
APIS_ONLY = ["-s", "none", "-t", "nvtx,opencl"]
RANGES = "(SELECT * FROM spans WHERE kind = 'range')"
OF_THE_MACHINE = {"capture_late", "buffer_wait", "slow_clock", "samples_lost", "small_buffers"}
OF_THE_MACHINE |= {"perf_denied", "sample_rate", "python_reads_dropped"}


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def configured(name):
    """A path that CMake was given, or found."""
    cache = (BUILD / "CMakeCache.txt").read_text().splitlines()
    value = next((line.partition("=")[2] for line in cache if line.startswith(name + ":")), "")
    return value if Path(value or "none").exists() else lacking(f"what {name} names")


def built(name):
    for folder in ("tests", "bench", "examples"):
        if (BUILD / folder / name).exists():
            return BUILD / folder / name
    return lacking(f"{name}, and so NVIDIA's NVTX headers (a CUDA toolkit, or a conda client)")


def installed(name):
    return shutil.which(name) or lacking(name)


def conda_tool(pattern):
    return next(TOOLS.glob(pattern), None) or lacking(f"{pattern} from conda-forge")


def needs_root():
    if os.geteuid() != 0:
        pytest.skip("needs root, to change users")


def run(*words, status=0, env=None, **options):
    done = subprocess.run(
        [str(word) for word in words],
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def tutti(*words, **options):
    return run(TUTTI, *words, **options)


class Report:
    def __init__(self, path="r.tutti", done=None):
        self.path = Path(path)
        self.stdout, self.stderr = (done.stdout, done.stderr) if done else ("", "")

    def rows(self, sql):
        answer = tutti("query", "-f", "json", self.path, sql).stdout
        return [tuple(row.values()) for row in json.loads(answer)]

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    def value(self, sql):
        (value,) = self.column(sql)
        return value

    def stats(self, name):
        return json.loads(tutti("stats", "-r", name, "-f", "json", self.path).stdout)

    def counts(self, kind="range"):
        return dict(self.rows(f"SELECT name, count(*) FROM spans WHERE kind = '{kind}' GROUP BY 1"))

    def diagnostics(self):
        """Those about the program, and not about the machine or its load."""
        found = dict(self.rows("SELECT name, sum(count) FROM diagnostics GROUP BY 1"))
        return {name: n for name, n in found.items() if name not in OF_THE_MACHINE}

    def meta(self, key):
        return self.value(f"SELECT value FROM meta WHERE key = '{key}'")

    def args(self, table, name):
        join = f"args JOIN {table} ON id = event_id"
        return dict(self.rows(f"SELECT key, value FROM {join} WHERE name = '{name}'"))

    def links(self, kind):
        names = "spans a ON a.id = from_id JOIN spans b ON b.id = to_id"
        sql = f"SELECT a.name, b.name FROM links l JOIN {names} WHERE l.kind = '{kind}'"
        return sorted(self.rows(sql))

    def frames(self):
        """Each stack's functions, from the root. A frame without a name is None."""
        stacks = {None: ()}
        for stack, parent, name in self.rows(
            "SELECT id, parent_id, function FROM stacks ORDER BY 1"
        ):
            stacks[stack] = (*stacks[parent], name)
        return stacks

    def stacks_of(self, table, name):
        frames = self.frames()
        sql = f"SELECT stack_id FROM {table} WHERE name = '{name}' ORDER BY ts"
        return [frames[stack] for stack in self.column(sql)]

    def share(self, condition):
        """The part of the samples' weight whose stacks meet the condition."""
        frames = self.frames()
        weights = self.rows("SELECT stack_id, sum(weight) FROM samples GROUP BY 1")
        return sum(w for stack, w in weights if condition(frames[stack])) / sum(
            w for _, w in weights
        )

    def export(self):
        return json.loads(tutti("export", "-t", "json", "-o", "-", self.path).stdout)


def profile(*words, before=(), **options):
    return Report(done=run(*before, TUTTI, "profile", "-f", "-o", "r", *words, **options))


def needs_perf():
    if "by perf" not in tutti("status").stdout:
        pytest.skip("needs perf_event_open, which this machine denies")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Puppet:
    """A recording of tests/programs/puppet.c that is under way."""

    def __init__(self, process):
        self.recorder = process
        self.pid = int(self.tell("pid"))

    def tell(self, *lines):
        for line in lines:
            self.recorder.stdin.write(line + "\n")
            self.recorder.stdin.flush()
            answer = self.recorder.stdout.readline()
            assert answer.endswith("\n"), "the puppet has died"
        return answer

    def finish(self, status=0):
        _, stderr = self.recorder.communicate(timeout=60)
        assert self.recorder.returncode == status, stderr
        report = Report()
        report.stderr = stderr
        return report


@contextlib.contextmanager
def puppet(*options, before=()):
    command = [*before, TUTTI, "profile", "-o", "r", *options, built("puppet")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            yield Puppet(process)
        finally:
            process.kill()


def public_trace(name):
    """A file of the public traces, which lie beside the project and are no part of it."""
    folder = Path(os.environ.get("TUTTI_TRACES", ROOT.parent / "shared" / "traces"))
    if not folder.is_dir():
        pytest.skip(f"the public traces are not in {folder}; TUTTI_TRACES names their folder")
    return folder / name
