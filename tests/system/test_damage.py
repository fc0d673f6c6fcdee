"""Full disks, and reports that are cut short or corrupt."""

import json
import resource
import subprocess
import zlib
from pathlib import Path

import pytest
from support import TUTTI, Report, built, profile, run, tutti

RANGES = 2_000_000


def assert_partly_kept(report, done, diagnostic):
    assert f"ops={RANGES + 1}" in done.stdout
    assert "the recording has stopped, and the program runs on" in done.stderr
    assert 0 < report.counts()["work_item"] < RANGES
    assert diagnostic in report.diagnostics()


def test_a_full_disk_stops_the_recording_and_not_the_program():
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*own_mounts, "true"], capture_output=True).returncode:
        pytest.skip("this kernel allows no mount namespace")
    Path("disk").mkdir()
    script = 'mount -t tmpfs -o size=128k none disk && "$@" && cp disk/r.tutti .'
    command = [TUTTI, "profile", "-o", "disk/r", built("ranges_TUTTI"), RANGES]
    assert_partly_kept(Report(), run(*own_mounts, "sh", "-c", script, "sh", *command), "disk_full")


def test_a_file_size_limit_does_the_same():
    limit = (100_000, 100_000)
    report = profile(
        built("ranges_TUTTI"),
        RANGES,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert_partly_kept(report, report, "write_failed")


@pytest.fixture
def whole():
    return profile(built("ranges_TUTTI"), 200_000).path.read_bytes()


def count_in(data):
    Path("damaged").write_bytes(data)
    done = tutti("stats", "-r", "nvtx_sum", "-f", "json", "damaged")
    assert Path("damaged").read_bytes() == data
    assert Report("damaged").export()["traceEvents"]
    return sum(row["Instances"] for row in json.loads(done.stdout)), done.stderr


def test_a_truncated_report_gives_its_beginning(whole):
    count, message = count_in(whole[: len(whole) // 2])
    assert 20_000 < count < 180_000 and "truncated" in message
    count, message = count_in(whole[:-1])
    assert count == 200_001 and "truncated" in message


def test_a_corrupt_report_gives_the_rest_and_counts_the_loss(whole):
    middle = len(whole) // 2
    count, message = count_in(whole[:middle] + bytes(5000) + whole[middle + 5000 :])
    assert 150_000 < count < 200_001 and "corrupt" in message
    assert Report("damaged").diagnostics()["corrupt_rows"] >= 200_001 - count


def test_what_is_no_report_is_refused_by_cause(whole):
    newer = whole[:8] + (99).to_bytes(4, "little")
    newer += zlib.crc32(newer).to_bytes(4, "little") + whole[16:]
    for data, cause in ((b"", "empty"), (whole[:10], "truncated"), (newer, "format version 99")):
        Path("bad").write_bytes(data)
        assert cause in tutti("stats", "bad", status=1).stderr
