"""The viewer's server. tests/browser has the page."""

import contextlib
import gzip
import http.client
import json
import os
import random
import shlex
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from capturing import session
from support import NOBODY, TUTTI, Report, needs_root, public_trace, run, tutti, wait_until

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


class Server:
    def __init__(self, process):
        self.process = process
        line = process.stdout.readline()
        assert line, process.stderr.read()
        self.address = urlsplit(line.strip())
        (self.token,) = parse_qs(self.address.query)["token"]

    def request(self, path, method="GET", **headers):
        link = http.client.HTTPConnection(self.address.hostname, self.address.port, timeout=60)
        with contextlib.closing(link):
            link.request(method, path, headers=headers)
            reply = link.getresponse()
            return reply.status, reply.read()

    def call(self, route, **parameters):
        status, body = self.request(
            f"/api/{route}?{urlencode({'token': self.token, **parameters})}"
        )
        return status, json.loads(body)

    def get(self, route, **parameters):
        status, reply = self.call(route, **parameters)
        assert status == 200, reply
        return reply

    def states(self):
        return [report["state"] for report in self.get("reports")["reports"]]

    def children(self):
        pid = self.process.pid
        stats = (path / "stat" for path in Path("/proc").glob("[0-9]*"))
        found = []
        for stat in stats:
            with contextlib.suppress(OSError):
                found += [stat] * (int(stat.read_text().rpartition(")")[2].split()[1]) == pid)
        return found


@contextlib.contextmanager
def serving(*words, waits=True, env=None, port=("--port", "0")):
    quiet = {
        k: v for k, v in os.environ.items() if k not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    }
    command = [str(word) for word in (TUTTI, "view", *port, *words)]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, env={**quiet, **(env or {})}, **pipes) as process:
        try:
            server = Server(process)
            if waits:
                wait_until(lambda: set(server.states()) == {"ready"})
            yield server
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 0
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server(pipeline):
    with serving(pipeline.path) as running:
        yield running


def trace(*events, name="in.json"):
    Path(name).write_text(json.dumps({"traceEvents": list(events)}))
    return name


def span(name, ts, dur, **more):
    return {"ph": "X", "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": 1, **more}


def test_it_listens_on_loopback_unless_told_otherwise(server, pipeline):
    def bound(port):
        lines = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        return [f[1][:8] for f in lines if f[3] == "0A" and int(f[1][9:], 16) == port]

    assert bound(server.address.port) == ["0100007F"]
    with serving("--host", "127.0.0.2", pipeline.path) as other:
        assert bound(other.address.port) == ["0200007F"]
        assert other.token != server.token
        assert len(other.token) >= 32


@pytest.mark.parametrize("path", ["/", "/api/outline", "/api/reports", "/api/sql", "/x/"])
def test_nothing_is_served_without_the_token(server, path):
    wrong = server.token[:-1] + ("0" if server.token[-1] != "0" else "1")
    for query in ("", "?token=", f"?token={wrong}", f"?token={server.token[:-1]}", "?ticket="):
        status, body = server.request(path + query)
        assert status == 403
        assert b"printed" in body
        assert server.token.encode() not in body


def test_the_host_header_is_checked_and_proxies_can_be_allowed(server, pipeline):
    def status(of, host):
        return of.request(f"/api/reports?token={of.token}", Host=host)[0]

    for host in ("localhost:9", "127.0.0.1", "[::1]:8080", "LOCALHOST."):
        assert status(server, host) == 200
    for host in ("hub.example", "localhost.example", "127.0.0.1.example:80"):
        assert status(server, host) == 403
    assert status(server, "localhost:x") == 400
    assert b"--allow-host" in server.request(f"/?token={server.token}", Host="hub.example")[1]
    with serving("--allow-host", "hub.example,*.lab.example", pipeline.path) as proxied:
        hosts = ("hub.example:443", "a.lab.example", "lab.example", "xhub.example")
        assert [status(proxied, host) for host in hosts] == [200, 200, 403, 403]


def test_no_file_is_served(server, pipeline):
    for path in ("/etc/passwd", "/../../etc/passwd", "/%2e%2e/etc/passwd", str(pipeline.path)):
        assert server.request(f"{path}?token={server.token}")[0] == 404
    for report in (1, -1, "/etc/passwd"):
        assert server.call("outline", report=report)[0] == 400


def test_sql_can_only_read(server):
    other = Path("other.db").absolute()
    for sql in (
        f"ATTACH '{other}' AS other",
        f"VACUUM INTO '{other}'",
        "DELETE FROM tracks",
        "CREATE TABLE t (x)",
        "PRAGMA writable_schema = 1",
        "SELECT load_extension('x')",
        "SELECT readfile('/etc/passwd')",
        "SELECT 1; DELETE FROM tracks",
    ):
        status, reply = server.call("sql", sql=sql)
        assert (status, list(reply)) == (400, ["error"]), sql
    assert not other.exists()


def test_sql_gets_the_window_and_keeps_large_numbers(server):
    reply = server.get("sql", sql="SELECT :from, :to, 1 << 62", **{"from": 5, "to": 9})
    assert reply["rows"] == [[5, 9, str(1 << 62)]]
    long = server.get("sql", sql="SELECT id FROM spans")
    assert (len(long["rows"]), long["cut"]) == (10000, True)


def test_a_query_holds_up_nothing_and_can_be_cancelled(server):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.call, "sql", sql=ENDLESS, job="mine")
        wait_until(server.children)
        assert server.get("tiles", level=20, column=0, strips=1)["tiles"]
        server.get("cancel", job="another")
        assert server.get("sql", sql="SELECT 1")["rows"] == [[1]]
        assert not running.done()
        server.get("cancel", job="mine")
        assert running.result() == (409, {"error": "it was cancelled"})

    with socket.create_connection((server.address.hostname, server.address.port)) as link:
        query = urlencode({"token": server.token, "sql": ENDLESS})
        link.sendall(f"GET /api/sql?{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        wait_until(server.children)
    wait_until(lambda: not server.children())


def test_malformed_requests_get_4xx(server):
    for route, parameters in (
        ("nothing", {}),
        ("tiles", {}),
        ("tiles", {"level": 53, "column": 0, "strips": 1}),
        ("tiles", {"level": 52, "column": 2**40, "strips": 1}),
        ("tiles", {"level": 1, "column": 0, "strips": "1,,2"}),
        ("tiles", {"level": "1x", "column": 0, "strips": 1}),
        ("event", {"id": 1, "ts": 0}),
        ("events", {"limit": 5, "order": "colour"}),
        ("stats", {"name": "gpu_sum", "from": 9, "to": 1}),
        ("stats", {"name": "absent"}),
        ("sql", {"sql": "SELEKT"}),
    ):
        status, reply = server.call(route, **parameters)
        assert 400 <= status < 500, (route, parameters)
        assert reply["error"]
    assert server.request(f"/api/outline?token={server.token}", "POST")[0] == 405
    for garbage in (b"GET / HTTP/1.1\r\n\r\n", b"GET / HTTP/1.1\r\nHost\r\n\r\n"):
        with socket.create_connection((server.address.hostname, server.address.port)) as link:
            link.sendall(garbage)
            assert link.recv(100).startswith(b"HTTP/1.1 4")


def test_no_parameter_brings_the_server_down(server):
    generator = random.Random(4)
    (event,) = server.get("events", limit=1, text="sharpen", order="duration")["rows"]
    good = {"level": 12, "column": 3, "strips": "1,2", "id": event[5], "ts": event[1], "limit": 5}
    good |= {"name": "gpu_sum", "sql": "SELECT 1", "from": event[1], "to": event[1] + 10**6}
    names = [*good, "strip", "tolerance", "side", "row", "text", "skip", "set", "view", "count"]
    names += ["what-if", "baseline"]
    values = ["", "0", "1", "3", "-1", "after", b"\xff\0", 2**31, 2**61, -(2**61), 2**63 - 1, 2**64]
    routes = "outline filtered-outline tiles event dependencies ncu events stats counters functions"
    routes += " analysis critical-path diff"
    for _ in range(500):
        odd = {name: generator.choice(values) for name in generator.sample(names, 2)}
        route = generator.choice(routes.split())
        assert server.call(route, **{**good, **odd})[0] in (200, 400, 404), (route, odd)


def test_a_prefix_may_be_passed_on_and_replies_are_compressed(server):
    query = f"?token={server.token}"
    for path in ("/", "/api/outline"):
        plain = server.request(path + query)
        assert plain[0] == 200
        assert server.request(f"/user/a/proxy/7700{path}{query}") == plain
    packed = server.request(f"/{query}", **{"Accept-Encoding": "gzip"})[1]
    assert gzip.decompress(packed) == server.request(f"/{query}")[1]


def test_every_table_is_that_of_stats(server, pipeline):
    for table in server.get("outline")["tables"]:
        printed = pipeline.stats(table["name"])
        served = server.get("stats", name=table["name"])
        assert len(served["rows"]) == min(len(printed), 10000), table["name"]
        for row, expected in zip(served["rows"][:20], printed, strict=False):
            for column, cell in zip(served["columns"], row, strict=True):
                if column["type"] in ("ns", "count", "timestamp") and cell is not None:
                    assert cell == pytest.approx(expected[column["name"]], abs=0.06)


def test_a_busy_port_is_named_and_the_usual_one_is_passed_over(server, pipeline):
    port = server.address.port
    message = tutti("view", "--no-open", "--port", port, pipeline.path, status=1).stderr
    assert f"port {port} is already in use" in message
    with serving(pipeline.path, port=()) as first, serving(pipeline.path, port=()) as second:
        assert first.address.port != second.address.port


def test_wrong_calls_and_files_are_refused_at_once(pipeline):
    Path("notes.txt").write_text("Dear diary\n")
    assert "needs a report" in tutti("view", "--sessions=false", status=2).stderr
    assert "0 to 65535" in tutti("view", "--port", "70000", pipeline.path, status=2).stderr
    for name in ("absent.tutti", "notes.txt"):
        done = tutti("view", "--no-open", "--port", 0, pipeline.path, name, status=1)
        assert name in done.stderr
        assert not done.stdout


def test_an_import_runs_while_other_reports_are_served(pipeline):
    os.mkfifo("slow.json")
    with serving(pipeline.path, "slow.json", waits=False) as server:
        assert server.states() == ["ready", "importing"]
        assert server.call("outline", report=1)[0] == 409
        assert server.get("outline")["rows"]
        trace(span("late", 0, 1), name="slow.json")
        wait_until(lambda: server.states() == ["ready", "ready"])
        assert server.get("events", report=1, limit=1)["rows"][0][0] == "late"


def test_a_report_that_was_cut_short_is_shown(pipeline):
    whole = pipeline.path.read_bytes()
    Path("cut.tutti").write_bytes(whole[: len(whole) * 9 // 10])
    with serving("cut.tutti") as server:
        total = server.get("events", limit=1, count=1)["total"]
        assert total == Report("cut.tutti").value("SELECT count(*) FROM spans") > 0
        assert server.get("outline")["troubles"]


@contextlib.contextmanager
def serving_a_browser(path):
    Path("browser").write_text('#!/bin/sh\necho "$1" >opened.part && mv opened.part opened\n')
    Path("browser").chmod(0o755)
    with serving(path, env={"BROWSER": str(Path("browser").absolute())}) as server:
        wait_until(Path("opened").exists)
        yield server, Path("opened").read_text().strip()


def test_the_browser_gets_an_address_that_works_once(pipeline):
    """Its command line can be read by every user of the machine."""
    with serving_a_browser(pipeline.path) as (server, address):
        assert server.token not in address
        path = "/?" + urlsplit(address).query
        status, body = server.request(path)
        assert (status, server.token in body.decode()) == (200, True)
        assert server.request(path)[0] == 403


def test_another_user_cannot_spend_the_browsers_address(pipeline):
    needs_root()
    fetch = "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1])"
    with serving_a_browser(pipeline.path) as (server, address):
        refused = run(*NOBODY, sys.executable, "-c", fetch, address, status=1, cwd="/")
        assert "403" in refused.stderr
        assert server.request("/?" + urlsplit(address).query)[0] == 200


def launch(name, correlation, call_ts, ts, stream):
    args = {"correlation": correlation, "device": 0, "stream": stream}
    return (
        span("cudaLaunchKernel", call_ts, 1, cat="cuda_runtime", args={"correlation": correlation}),
        span(name, ts, 5, cat="kernel", pid=0, tid=stream, args=args),
    )


def ncu_commands(path, **query):
    with serving(path) as server:
        events = server.get("events", limit=100, **query)["rows"]
        kernels = [event for event in events if event[3] == "kernel"]
        return [server.get("ncu", id=event[5], ts=event[1])["command"] for event in kernels]


def test_ncu_counts_launches_of_one_base_name_in_the_order_of_their_calls():
    path = trace(
        *launch("void scale<float>(float*)", 1, 0, 100, 7),
        *launch("other(int)", 2, 10, 110, 7),
        *launch("void scale<int>(int*)", 3, 20, 50, 8),
        *launch("void scale<float>(float*)", 4, 30, 120, 7),
    )
    words = [shlex.split(command) for command in ncu_commands(path)]
    chosen = [(w[w.index("--kernel-name") + 1], w[w.index("--launch-skip") + 1]) for w in words]
    assert chosen == [("scale", "1"), ("scale", "0"), ("other", "0"), ("scale", "2")]


def test_a_shell_gives_ncu_the_very_words():
    name = "it's$HOME;`id`*"
    (command,) = ncu_commands(trace(*launch(name, 1, 0, 10, 7)))
    printed = run("sh", "-c", 'ncu() { printf "%s\\n" "$@"; }; ' + command).stdout.splitlines()
    assert printed[printed.index("--kernel-name") + 1] == name


def test_ncu_runs_the_program_that_nsight_systems_recorded():
    command = ncu_commands(public_trace("nvfuser/report1.sqlite"), order="duration", descends=1)[0]
    program = "./bin/test_matmul --gtest_filter=HopperMatmulTest.HSH_NT_128BSwizzle"
    assert shlex.split(command)[-4:] == ["--launch-count", "1", *program.split()]


def test_annotations_beside_the_work_have_a_share_of_elapsed_time():
    args = {"device": 0, "stream": 7}
    annotation = span("step", 100, 50, cat="gpu_user_annotation", pid=0, tid=7, args=args)
    path = trace(*launch("a", 1, 0, 100, 7), *launch("b", 2, 10, 195, 7), annotation)
    with serving(path) as server:
        shares = {row["name"]: row.get("share") for row in server.get("outline")["rows"]}
    assert shares["Annotations"] == 50


def test_the_three_views_of_functions():
    Path("stacks.txt").write_text("main;f;g;f 4\nmain;f 2\nmain;g 1\n")
    with serving("stacks.txt") as server:

        def paths(view):
            rows = server.get("functions", view=view)["rows"]
            names = []
            for parent, name, *_ in rows:
                names.append(f"{names[parent]};{name}" if parent else name)
            return {path: tuple(row[2:]) for path, row in zip(names[1:], rows[1:], strict=True)}

        assert paths("flat") == {"main": (0, 7), "f": (6, 6), "g": (1, 5)}
        assert paths("top-down") == {
            **{"main": (0, 7), "main;f": (2, 6), "main;g": (1, 1)},
            **{"main;f;g": (0, 4), "main;f;g;f": (4, 4)},
        }
        callers = {path: total for path, (_, total) in paths("bottom-up").items()}
        assert callers == {
            **{"f": 6, "f;g": 4, "f;g;f": 4, "f;g;f;main": 4, "f;main": 2},
            **{"g": 1, "g;main": 1},
        }


def test_an_outlier_is_long_for_its_own_name():
    steady = [
        span("long" if i % 20 == 0 else "short", 100 * i, 50 if i % 20 == 0 else 5)
        for i in range(330)
    ]
    steady[105]["dur"] = 20
    with serving(trace(*steady)) as server:
        (tile,) = server.get("tiles", level=17, column=0, strips=1)["tiles"]
    bins = tile["bins"]
    assert [bins[at] for at in range(0, len(bins), 5) if bins[at + 4]] == [10_500_000 >> 17]


def test_names_are_found_in_any_case_or_whole():
    with serving(
        trace(span("Привет", 0, 1), span("aten::t", 1, 1), span("aten::to", 2, 1))
    ) as server:

        def found(**query):
            return [row[0] for row in server.get("events", limit=9, **query)["rows"]]

        assert found(text="пРИВ") == ["Привет"]
        assert found(text="ATEN::t") == ["aten::t", "aten::to"]
        assert found(text="aten::t", whole=1) == ["aten::t"]


def test_a_graph_launch_is_linked_to_all_its_kernels():
    call, kernel = launch("node", 1, 0, 10, 7)
    path = trace(call, *({**kernel, "ts": 10 * i + 10} for i in range(450)))
    with serving(path) as server:
        (row,) = server.get("events", limit=1)["rows"]
        assert len(server.get("event", id=row[5], ts=row[1])["event"]["links"]) == 450


def test_sessions_are_offered_only_where_the_address_stays_at_home(pipeline):
    with session("--keep-last", "1m") as running:

        def listed(server):
            return [s for s in server.get("sessions")["sessions"] if s["name"] == running.name]

        with serving(pipeline.path, "--allow-host", "hub.example.org") as shared:
            assert listed(shared) == []
            assert shared.call("order", session=running.name, action="snapshot")[0] == 409
        with serving(waits=False) as own:
            assert own.call("outline")[0] == 409
            own.get("order", session=running.name, action="snapshot")
            wait_until(lambda: listed(own)[0]["reports"])
            assert own.call("open", path=pipeline.path)[0] == 404
            (path,) = listed(own)[0]["reports"]
            assert own.get("open", path=path) == own.get("open", path=path) == {"report": 0}
            assert own.get("outline")["rows"] and own.call("order", session="x")[0] == 400
