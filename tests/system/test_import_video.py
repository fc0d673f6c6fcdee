"""The video tables of Nsight Systems' exports."""

import contextlib
import sqlite3

import pytest
from support import Report, conda_tool, run, tutti

PROCESS = 1 << 48 | 500 << 24
MAIN = PROCESS | 500
WORK = "start, end, globalEngineId, engineType, engineId, vmId, globalPid, apiId, codecId"
CALL = "start, end, eventClass, globalTid, nameId, apiId"
TABLES = {
    "StringIds": [
        "id, value",
        (9001, "cuvidDecodePicture"),
        (9002, "nvEncEncodePicture"),
        (9003, "nvjpegDecode"),
    ],
    "TARGET_INFO_GPU": ["vmId, id, name", (0, 0, "First model"), (0, 3, "Fourth model")],
    "NVVIDEO_DECODER_API": [CALL, (100, 150, 0, MAIN, 9001, 1)],
    "NVVIDEO_ENCODER_API": [CALL, (400, 450, 0, MAIN, 9002, 2)],
    "NVVIDEO_JPEG_API": [CALL.removesuffix(", apiId"), (800, 850, 0, MAIN, 9003)],
    "GPU_VIDEO_ENGINE_WORKLOAD": [
        WORK,
        (160, 390, 10, 0, 1, 0, PROCESS, 1, 2),
        (460, 790, 11, 1, 0, 0, PROCESS, 2, 6),
        (860, 900, 12, 77, 0, 0, None, 0, None),
    ],
    "GPU_VIDEO_ENGINE_MISSING": ["start, end, globalEngineId, rangeCount", (900, 950, 10, 4)],
}
MEMSET = "start, end, deviceId, contextId, streamId, correlationId, globalPid, value, bytes"


def check(devices, source):
    memsets = [(10, 20, device, 1 + device, 7, 1, PROCESS, 0, 8) for device in devices]
    tables = {**TABLES, "CUPTI_ACTIVITY_KIND_MEMSET": [MEMSET, *memsets]}
    with contextlib.closing(sqlite3.connect("in.sqlite")) as db:
        for name, (columns, *rows) in tables.items():
            db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
            places = ",".join("?" * len(columns.split()))
            db.executemany(f"INSERT INTO {name} ({columns}) VALUES ({places})", rows)
        db.commit()
    report = Report(done=tutti("import", "-o", "r", "in.sqlite"))
    assert report.rows(
        "SELECT s.name, ts, dur, source, t.name, engine.name, t.pid, t.device FROM spans s "
        "JOIN tracks t ON t.id = track_id JOIN tracks engine ON engine.id = t.parent_id "
        "WHERE s.kind = 'video' ORDER BY ts"
    ) == [
        ("NVDEC H.264", 160, 230, source[0], "Video", "NVDEC 1", 500, source[1]),
        ("NVENC HEVC", 460, 330, source[0], "Video", "NVENC 0", 500, source[1]),
        ("Engine", 860, 40, "video", "Video", "Engine 0", None, 0),
    ]
    assert "First model" not in str(report.column("SELECT name FROM tracks"))
    assert report.links("launch") == [
        ("cuvidDecodePicture", "NVDEC H.264"),
        ("nvEncEncodePicture", "NVENC HEVC"),
    ]
    assert report.counts("library")["nvjpegDecode"] == 1
    assert report.diagnostics()["video_work_missing"] == 4
    assert not report.diagnostics().keys() & {"unread_table", "missing_column"}


@pytest.mark.parametrize(
    ("devices", "source"), [([3], ("cuda", 3)), ([], ("video", 0)), ([1, 2], ("video", 0))]
)
def test_engines_are_shown_under_the_only_gpu_or_apart(devices, source):
    check(devices, source)


@pytest.mark.full
def test_the_tables_that_nsight_systems_makes():
    nsys = conda_tool("nsys/nsight-compute-*/host/target-linux-*/nsys")
    run(nsys, "profile", "-t", "nvtx", "-s", "none", "--cpuctxsw", "none", "-o", "in", "true")
    run(nsys, "export", "-t", "sqlite", "--lazy=false", "in.nsys-rep")
    with contextlib.closing(sqlite3.connect("in.sqlite")) as db:
        assert TABLES.keys() <= {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        types = db.execute("SELECT name FROM ENUM_VIDEO_ENGINE_TYPE ORDER BY id").fetchall()
        codecs = dict(db.execute("SELECT id, label FROM ENUM_VIDEO_ENGINE_CODEC"))
    assert types[:2] == [("NVDEC",), ("NVENC",)] and (codecs[2], codecs[6]) == ("H.264", "HEVC")
    check([3], ("cuda", 3))
