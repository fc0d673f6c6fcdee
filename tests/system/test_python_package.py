"""The Python package, in interpreters of its own."""

import json
import os
import shutil
import signal
import subprocess
import textwrap
import urllib.request
from pathlib import Path

import pytest
from lavapipe import driver
from pythons import PYTHON, VERSIONS
from support import (
    RANGES,
    ROOT,
    TUTTI,
    Report,
    built,
    conda_tool,
    needs_perf,
    profile,
    run,
    wait_until,
)

ENV = {"PYTHONPATH": str(ROOT / "python"), "TUTTI_BINARY": str(TUTTI)}
PRELUDE = """\
import json, os, sys, time, tutti
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
def refusal(action):
    try:
        action()
    except tutti.Error as error:
        return str(error)
def record(*output, **options):
    with tutti.profile(*output, **options) as run:
        pass
    return run
def read(path):
    with open(path) as file:
        return file.read()
def tell(*values):
    print(json.dumps(values), flush=True)
"""
JUPYTER_CLIENT = r"""
import json
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel()
shown = []
def take(message):
    shown.append(message["content"])
    if message["content"].get("text", "").startswith("asleep"):
        manager.interrupt_kernel()
try:
    for cell in (
        "import time, tutti",
        "%%tutti -o r\nwith tutti.range('cell'): print('asleep', flush=True); time.sleep(60)",
        "%%tutti\npass",
    ):
        client.execute_interactive(cell, output_hook=take, stop_on_error=False, timeout=100)
finally:
    client.stop_channels()
    manager.shutdown_kernel()
print(json.dumps(shown))
"""


def script(source):
    Path("script.py").write_text(PRELUDE + textwrap.dedent(source))
    return "script.py"


def python(source, *, interpreter=PYTHON, before=(), env=None):
    """What the script told, and its standard error."""
    done = run(*before, interpreter, "-Xdev", script(source), env={**ENV, **(env or {})})
    assert "Warning" not in done.stderr and "Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout or "[]"), done.stderr


def started(source):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        [PYTHON, script(source)], env={**os.environ, **ENV}, start_new_session=True, **pipes
    )


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def children(pid):
    return [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


ANNOTATED = """
    import asyncio
    @tutti.range("function")
    def function(value):
        tutti.mark("märk")
        tutti.counter("queue", value)
        return value
    @tutti.range("generator")
    def generator():
        yield 1
    @tutti.range("coroutine")
    async def coroutine():
        async with tutti.range("waiting"):
            await asyncio.sleep(0.01)
    async def both():
        await asyncio.gather(coroutine(), coroutine())
    def work():
        with tutti.range("outer"):
            assert function(3) == 3 and list(generator()) == [1]
        asyncio.run(both())
"""


def check_annotations(report):
    assert report.counts() == {
        "outer": 1,
        "function": 1,
        "generator": 1,
        "coroutine": 2,
        "waiting": 2,
    }
    assert report.value(f"SELECT depth FROM {RANGES} WHERE name = 'function'") == 1
    assert report.value(f"SELECT min(dur) FROM {RANGES} WHERE name = 'coroutine'") > 9e6
    assert report.column("SELECT name FROM instants WHERE kind = 'mark'") == ["märk"]
    counted = "SELECT value FROM counters JOIN tracks ON id = track_id WHERE name = 'queue'"
    assert report.column(counted) == [3]


def check_two_recordings(interpreter):
    (paths, unchanged), said = python(
        ANNOTATED
        + """
    before, paths = dict(os.environ), []
    for _ in range(2):
        work()
        with tutti.profile() as run:
            work()
        paths.append(str(run.path))
    tell(paths, before == dict(os.environ))
    """,
        interpreter=interpreter,
    )
    assert paths == [str(Path(f"report{n}.tutti").absolute()) for n in (1, 2)] and unchanged
    for path in paths:
        check_annotations(Report(path))
        assert Report(path).diagnostics()["late_start"] == 1
    assert said.count("OS calls") == 2 and "tutti profile python" in said


def test_each_block_gets_its_own_report():
    check_two_recordings(PYTHON)


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS)
def test_every_version(version):
    check_two_recordings(conda_tool(f"python{version}/bin/python3"))


def test_under_the_command_it_annotates_and_refuses_to_record():
    report = profile(PYTHON, script(ANNOTATED + "\n    work(); tell(refusal(record))"), env=ENV)
    check_annotations(report)
    assert "already recorded by `tutti profile`" in report.stdout


def test_busy_threads_outlast_recordings_whose_memory_is_given_back():
    (segments, growth), _ = python("""
        import threading
        def resident():
            return int(read("/proc/self/statm").split()[1]) * os.sysconf("SC_PAGESIZE")
        def annotate():
            while going:
                with tutti.range("thread"):
                    time.sleep(0)
        going, sizes = True, []
        threads = [threading.Thread(target=annotate) for _ in range(3)]
        for thread in threads:
            thread.start()
        for _ in range(4):
            with tutti.profile(sample="none", python_sampling=False):
                for _ in range(500):
                    tutti.mark("x" * 8000)
                time.sleep(0.01)
            sizes.append(resident())
        going = False
        tell(read("/proc/self/maps").count("memfd:tutti"), sizes[-1] - sizes[0])
    """)
    assert segments == 0 and growth < 2 << 20
    last = Report("report4.tutti")
    assert last.value("SELECT count(*) FROM instants WHERE kind = 'mark'") == 500
    assert last.value(f"SELECT count(DISTINCT track_id) FROM {RANGES}") == 3
    assert set(last.diagnostics()) <= {"late_start", "unfinished"}


def test_children_are_recorded_and_a_fork_ends_nothing():
    python("""
        import subprocess
        with tutti.profile("r"):
            child = os.fork()
            if not child:
                with tutti.range("forked"):
                    sys.exit()
            os.waitpid(child, 0)
            spawned = "import tutti; tutti.range('spawned')(int)()"
            subprocess.run([sys.executable, "-c", spawned], check=True)
            with tutti.range("parent"):
                pass
    """)
    pids = dict(
        Report().rows(f"SELECT s.name, pid FROM {RANGES} s JOIN tracks t ON t.id = track_id")
    )
    assert set(pids) == {"forked", "spawned", "parent"} and len(set(pids.values())) == 3


def test_native_samples():
    needs_perf()
    python("""
        import zlib
        with tutti.profile("r", python_sampling=False):
            zlib.compress(os.urandom(4 << 20))
    """)
    assert Report().share(lambda stack: "deflate" in stack) > 0.3


def test_a_recording_ends_with_its_block():
    python("""
        with tutti.profile("r"):
            spin(0.2)
    """)
    functions = Report().column("SELECT function FROM stacks WHERE module = 'python'")
    assert "spin" in functions and not {"_stop_recorder", "shake_hands"} & set(functions)
    latest = Report().value("SELECT max(ts) FROM samples")
    assert latest <= Report().meta("duration")


def test_without_perf_the_rest_is_recorded():
    _, said = python(
        """
        with tutti.profile("r"), tutti.range("block"):
            spin(0.1)
        """,
        before=[built("without_perf")],
    )
    assert Report().counts() == {"block": 1} and "perf is denied" in said


def test_refusals_leave_it_usable():
    told, _ = python("""
        with tutti.profile("r", quiet=True) as run:
            nested = refusal(record)
            tutti.mark("goes on")
        tell(
            nested,
            refusal(run.__enter__),
            refusal(lambda: tutti.profile().path),
            refusal(lambda: record("r")),
            refusal(lambda: record(smaple="none")),
            refusal(lambda: record(sample_frequency=0)),
            refusal(lambda: record(pid=os.getpid())),
            refusal(lambda: run.query("SELECT colour FROM spans")),
            refusal(lambda: run.stats("nvtx_sun")),
            refusal(lambda: run.view(port="high")),
            refusal(lambda: tutti.open("missing")),
            refusal(lambda: tutti.open("script.py")),
            record("r", force_overwrite=True).path.name,
            os.environ.update(TUTTI_BINARY="./missing") or refusal(record),
        )
    """)
    causes = ["already under way", "records once", "nothing is recorded", "already exists"]
    causes += ["did you mean '--sample'", "from 1 to", "only this process", "no such column"]
    causes += ["nvtx_sum", "--port takes", "No such file", "script.py", "r.tutti", "TUTTI_BINARY"]
    for message, cause in zip(told, causes, strict=True):
        assert cause in message


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_block_has_its_report(ending):
    with started("""
        with tutti.profile("r"), tutti.range("block"):
            tell()
            time.sleep(60)
    """) as process:
        assert process.stdout.readline()
        (recorder,) = children(process.pid)
        os.killpg(process.pid, ending)
        assert process.wait(60) == -ending
        wait_until(lambda: has_ended(recorder))
        assert (b"KeyboardInterrupt" in process.stderr.read()) == (ending == signal.SIGINT)
    assert Report().rows(f"SELECT name, unfinished FROM {RANGES}") == [
        ("block", ending == signal.SIGKILL)
    ]
    assert int(Report().meta("duration")) > 0


def write_trace():
    event = {"ph": "X", "name": "<b>$x$</b>", "ts": 1, "dur": 2, "pid": 1, "tid": 1}
    Path("100%.json").write_text(json.dumps([event]))


def test_tables_of_an_imported_trace():
    write_trace()
    Path("tmp").mkdir()
    (rows, columns, page, empty, stats), _ = python(
        """
        report = tutti.open("100%.json")
        table = report.query("SELECT name AS '<i>', dur FROM spans")
        empty = report.query("SELECT ts, dur FROM spans WHERE 0")
        stats = report.stats("nvtx_sum")
        tell(table, table.columns, table._repr_html_(), [empty, empty.columns], stats)
        """,
        env={"TMPDIR": str(Path("tmp").absolute())},
    )
    assert rows == [{"<i>": "<b>$x$</b>", "dur": 2000}] and columns == ["<i>", "dur"]
    assert "&lt;b&gt;" in page and "<b>" not in page and "<i>" not in page
    assert empty == [[], ["ts", "dur"]]
    assert stats == Report("100%.json").stats("nvtx_sum") != []
    assert not list(Path("tmp").iterdir())


def test_the_viewer_outlasts_ctrl_c_and_forks_but_not_the_interpreter():
    write_trace()
    with started("""
        viewer = tutti.open("100%.json").view()
        if not os.fork():
            sys.exit()
        os.wait()
        os.environ["TUTTI_PROXY"] = "https://hub.example.org/proxy/{port}"
        proxied = tutti.open("100%.json").view()
        proxied.close()
        try:
            tell(viewer.url, viewer._repr_html_(), proxied.url)
            time.sleep(60)
        except KeyboardInterrupt:
            tell()
            time.sleep(60)
    """) as process:
        try:
            url, page, proxied = json.loads(process.stdout.readline())
            (keeper,) = children(process.pid)
            (server,) = children(keeper)
            os.killpg(process.pid, signal.SIGINT)
            assert process.stdout.readline()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(url.replace("?", "api/reports?")) as answer:
                assert json.load(answer)["reports"][0]["path"].endswith("100%.json")
        finally:
            process.kill()
    wait_until(lambda: has_ended(server) and has_ended(keeper))
    assert url.startswith("http://127.0.0.1:") and f'<iframe src="{url}"' in page
    assert proxied.startswith("https://hub.example.org/proxy/") and "/?token=" in proxied


@pytest.mark.full
def test_opencl_in_two_recordings():
    python("""
        import numpy, pyopencl as cl
        with tutti.profile():
            queue = cl.CommandQueue(cl.create_some_context(False))
            buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4096)
            def copy():
                cl.enqueue_copy(queue, buffer, numpy.zeros(4096, "b"))
            copy()
        copy()
        with tutti.profile():
            copy()
            copy()
    """)
    for n in (1, 2):
        assert sum(Report(f"report{n}.tutti").counts("memcpy").values()) == n


def test_vulkan_in_two_recordings():
    python(f"""
        import ctypes
        os.environ.update({driver()})
        rig = ctypes.CDLL("{built("libvulkan_rig.so")}")
        rig.lone_dispatch.restype = ctypes.c_void_p
        with tutti.profile():
            rig.rig_open(False)
            buffer = ctypes.byref(ctypes.c_void_p(rig.lone_dispatch(None, 0, 1, 10)))
            rig.run(1, buffer)
        rig.run(1, buffer)
        with tutti.profile():
            rig.run(1, buffer)
            rig.run(1, buffer)
    """)
    assert Report("report1.tutti").counts("kernel") == {"churn": 1}
    assert Report("report2.tutti").counts("kernel") == {"compute pipeline 1": 2}


@pytest.mark.full
def test_nvtx_in_two_recordings():
    python(
        """
        import nvtx
        for _ in range(2):
            with tutti.profile(), nvtx.annotate("inside", domain="mine"):
                pass
            with nvtx.annotate("outside", domain="mine"):
                pass
        """,
        interpreter=conda_tool("python-nvtx/bin/python"),
    )
    for n in (1, 2):
        report = Report(f"report{n}.tutti")
        assert report.counts() == {"inside": 1}
        assert report.args("spans", "inside")["domain"] == "mine"


@pytest.mark.full
def test_the_magic_and_pandas():
    (value, frame, failure, after_failure, usage), _ = python(
        r"""
        from IPython.core.interactiveshell import InteractiveShell
        from IPython.utils.capture import capture_output
        shell = InteractiveShell.instance()
        with capture_output():
            shell.run_cell("%load_ext tutti\nimport tutti").raise_error()
            cell = "%%tutti -o 'a b'\nwith tutti.range('cell'): x = 6\nx * 7"
            value = shell.run_cell(cell).result
            frame = shell.user_ns["tutti_run"].query("SELECT name FROM spans WHERE kind = 'range'")
            failed = shell.run_cell("%%tutti -o r\ntutti.mark('before')\n1 / 0")
        with capture_output() as usage:
            shell.run_cell("%%tutti --help\npass").raise_error()
        tell(
            value,
            frame.to_pandas().to_dict("list"),
            type(failed.error_in_exec).__name__,
            shell.user_ns["tutti_run"].query("SELECT name FROM instants WHERE kind = 'mark'"),
            usage.stdout,
        )
        """,
        interpreter=conda_tool("pytorch/bin/python"),
        env={"IPYTHONDIR": str(Path("ipython").absolute())},
    )
    assert (value, frame) == (42, {"name": ["cell"]}) and Path("a b.tutti").exists()
    assert (failure, after_failure) == ("ZeroDivisionError", [{"name": "before"}])
    assert "--python-sampling" in usage


@pytest.mark.full
def test_an_interrupt_and_the_viewer_in_a_jupyter_kernel():
    Path("client.py").write_text(JUPYTER_CLIENT)
    folders = dict.fromkeys(("IPYTHONDIR", "JUPYTER_DATA_DIR"), str(Path("jupyter").absolute()))
    done = run(conda_tool("jupyter/bin/python"), "client.py", env={**ENV, **folders})
    shown = json.loads(done.stdout)
    assert [content["ename"] for content in shown if "ename" in content] == ["KeyboardInterrupt"]
    assert any("late_start" in content.get("text", "") for content in shown)
    (page,) = [content["data"]["text/html"] for content in shown if "data" in content]
    assert page.startswith('<iframe src="http://127.0.0.1:')
    assert Report().rows(f"SELECT name, unfinished FROM {RANGES}") == [("cell", 0)]


@pytest.mark.full
def test_an_installed_package_finds_its_checkout():
    interpreter = conda_tool("pytorch/bin/python")
    shutil.copytree(ROOT / "python", "checkout/python")
    Path("checkout/include").symlink_to(ROOT / "include")
    Path("checkout/build").symlink_to(TUTTI.parents[1])
    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir"]
    run(interpreter, "-m", "pip", "install", *offline, "--target", "site", "./checkout/python")
    assert Path("site/tutti/py.typed").exists()
    told, _ = python("tell(record().path.name)", env={"PYTHONPATH": "site", "TUTTI_BINARY": ""})
    assert told == ["report1.tutti"]


def test_cmake_installs_it_beside_its_program():
    run("cmake", "--install", TUTTI.parents[1], "--prefix", Path("prefix").absolute())
    (probe,), _ = python(
        """
        with tutti.profile(sample="none"):
            tell(os.environ["TUTTI_PROBE"])
        """,
        env={"PYTHONPATH": "prefix/lib/tutti/python", "TUTTI_BINARY": ""},
    )
    assert Path(probe).parent.samefile("prefix/lib/tutti")
    assert Path("prefix/lib/tutti/python/tutti/py.typed").exists()
