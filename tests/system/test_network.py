"""`--nic-metrics`: real loopback, and RDMA counters in a made-up sysfs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import installed, profile, tutti

TRANSFER = """
import socket, threading
server = socket.create_server(("127.0.0.1", 0))
def drain():
    connection = server.accept()[0]
    while connection.recv(1 << 20):
        pass
reader = threading.Thread(target=drain)
reader.start()
with socket.create_connection(server.getsockname()) as client:
    for _ in range(200):
        client.sendall(bytes(1_000_000))
reader.join()
"""

# Sets a port's counters in place, as each argument says, and waits for them to be read.
SETTER = """
import json, sys, time
for values in sys.argv[2:]:
    for name, value in json.loads(values).items():
        with open(f"{sys.argv[1]}/{name}", "r+") as file:
            file.write(f"{value:<21}")
    time.sleep(0.1)
"""

COUNTERS = [
    *(f"counters/port_{name}" for name in ("rcv_data", "xmit_data", "rcv_packets", "xmit_packets")),
    "hw_counters/rp_cnp_handled",
    "hw_counters/np_cnp_sent",
    "counters/port_xmit_wait",
]
RECEIVED = COUNTERS[0]


def areas(report):
    """What each rate adds up to, by device and row."""
    rows = report.rows(
        "SELECT device.name, rate.name, sum(value * lasts) / 1e9 FROM "
        "(SELECT track_id, value, lead(ts) OVER (PARTITION BY track_id ORDER BY ts) - ts AS lasts "
        "FROM counters) JOIN tracks rate ON rate.id = track_id "
        "JOIN tracks device ON device.id = rate.parent_id WHERE device.kind = 'nic' GROUP BY 1, 2"
    )
    return {(device, name): area for device, name, area in rows}


def rdma(first, *changes, options=("--nic-device-include", "^mlx")):
    for device in ("mlx5_bond_0", "mlx5_1"):
        for name in COUNTERS:
            path = Path("sys/class/infiniband", device, "ports/1", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{first}\n")
    port = "sys/class/infiniband/mlx5_bond_0/ports/1"
    program = [sys.executable, "-c", SETTER, port, *map(json.dumps, changes)]
    return profile("--nic-metrics", "true", *options, *program, env={"TUTTI_SYSFS": "sys"})


def test_loopback_agrees_with_a_known_transfer():
    alone = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        f'{installed("ip")} link set lo up && exec "$@"',
        "sh",
    ]
    if subprocess.run([*alone, "true"], capture_output=True).returncode:
        alone = []
    report = profile(
        "--nic-metrics",
        "true",
        "--nic-device-include",
        "^lo$",
        sys.executable,
        "-c",
        TRANSFER,
        before=alone,
    )
    (row,) = report.stats("nic_sum")
    assert [row["Received (MB)"], row["Sent (MB)"]] == pytest.approx([200, 200], rel=0.02)
    assert areas(report)["NIC lo", "Send speed"] == pytest.approx(200e6, rel=0.02)


def test_an_rdma_port_has_seven_rates_and_an_idle_one_none():
    report = rdma(
        1000, dict(zip(COUNTERS, [26_000, 51_000, 1100, 1100, 1007, 1009, 1500], strict=True))
    )
    found = {name: area for (_, name), area in areas(report).items()}
    assert {device for device, _ in areas(report)} == {"NIC mlx5_bond_0:1"}
    assert {"Receive packet size", "Send packet size"} < found.keys()
    rates = ["Receive speed", "Send speed", "Receive CNP rate", "Send CNP rate", "Send wait"]
    assert [found[name] for name in rates] == pytest.approx([100_000, 200_000, 7, 9, 500])


@pytest.mark.parametrize(
    ("first", "then", "words"), [(2**32 - 100, 50, 150), (2**64 - 100, 50, 150), (10**12, 50, 0)]
)
def test_a_counter_that_wraps_or_is_reset_never_falls(first, then, words):
    report = rdma(first, {RECEIVED: then}, {RECEIVED: then + 1000})
    assert report.value("SELECT min(value) FROM counters") == 0
    assert areas(report)["NIC mlx5_bond_0:1", "Receive speed"] == pytest.approx(4 * (words + 1000))
    assert ("nic_reset" in report.diagnostics()) == (not words)


def test_patterns_choose_devices_and_the_real_rate_is_told():
    report = rdma(
        0,
        {RECEIVED: 9},
        options=["--nic-device-include", "bond,nothing", "--nic-metrics-frequency", "100000"],
    )
    assert {device for device, _ in areas(report)} == {"NIC mlx5_bond_0:1"}
    achieved = float(report.meta("nic_frequency"))
    assert 0 < achieved <= 100_001
    assert ("nic_rate" in report.diagnostics()) == (achieved < 90_000)
    assert "no device matches" in rdma(0, options=["--nic-device-include", "^none$"]).stderr


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--nic-device-include", "eth,bond(", "'bond(' is not a regular expression"),
        ("--nic-metrics-frequency", "0", "100000"),
        ("--nic-metrics-frequency", "100001", "100000"),
    ],
)
def test_bad_options_are_refused_before_launch(option, value, words):
    done = tutti("profile", "--nic-metrics", "true", option, value, "touch", "ran", status=2)
    assert words in done.stderr.replace("100,000", "100000")
    assert list(Path().iterdir()) == []
