"""Reads the logs in tests/fixtures/cupti. As a program, prints one: cupti_log.py FILE."""

import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

# Each kind's name and the fields that are read, as name:offset:format. "s" points to a string.
KERNEL = """registers:6:H start:16:Q end:24:Q context:44:I stream:48:I grid:52:3i block:64:3i
    static:76:i dynamic:80:i correlation:92:I name:104:s launch_type:136:B shared_executed:140:I
    node:144:Q graph:156:I cluster:176:3I"""
CALL = "id:4:I start:8:Q end:16:Q pid:24:I tid:28:I correlation:32:I result:36:I"
TRANSFER = "bytes:8:Q start:16:Q end:24:Q context:36:I stream:40:I correlation:44:I"
KINDS = {
    1: ("copy", f"""direction:4:B source:5:B target:6:B flags:7:B {TRANSFER}
        runtime_correlation:48:I node:64:Q graph:72:I"""),
    2: ("memset", f"value:4:I {TRANSFER} node:64:Q graph:72:I"),
    3: ("serial_kernel", KERNEL),
    4: ("driver", CALL),
    5: ("runtime", CALL),
    8: ("device", """multiprocessors:44:I most_warps:52:I most_blocks:56:I shared:60:I
        registers:64:I uuid:120:2Q name:136:s"""),
    9: ("context", "context:4:I device:8:I null_stream:14:H"),
    10: ("kernel", KERNEL),
    11: ("name", "object_kind:4:I object:8:3I name:24:s"),
    12: ("marker", "flags:4:I time:8:Q id:16:I tid:28:I name:40:s domain:48:s"),
    17: ("overhead", "cause:4:I start:24:Q end:32:Q correlation:40:I"),
    25: ("unified", "counter:4:I value:8:Q start:16:Q end:24:Q address:32:Q flags:56:I"),
    36: ("event", "correlation:4:I stream:12:I event:16:I device_time:40:Q sync:48:Q"),
    37: ("stream", "context:4:I stream:8:I priority:12:i flag:16:I correlation:20:I"),
    38: ("wait", """type:4:I start:8:Q end:16:Q correlation:24:I stream:32:i event:36:i
        sync:40:q result:48:I"""),
    48: ("internal_launch", CALL),
    49: ("memory", """operation:4:I memory_kind:8:I correlation:12:I address:16:Q bytes:24:Q
        time:32:Q stream:60:i name:64:s pool_type:80:I pool_size:104:Q pool_used:112:Q"""),
    50: ("pool", "operation:4:I correlation:12:I kept:24:Q address:32:Q size:40:Q used:64:Q"),
    51: ("graph", "correlation:4:I start:8:Q end:16:Q graph:28:I stream:36:I"),
}  # fmt: skip
# The strides of CUPTI 13.0.
SIZES = {1: 96, 2: 88, 3: 216, 4: 40, 5: 40, 8: 184, 9: 32, 10: 216, 11: 32, 12: 56, 17: 56}
SIZES |= {25: 104, 36: 56, 37: 24, 38: 56, 48: 40, 49: 128, 50: 80, 51: 56}


def content(path):
    if Path(path).suffix != ".zst":
        return Path(path).read_bytes()
    return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout


def named_values(words):
    pairs = (word.split("=", 1) for word in words)
    return {name: int(text) if text.lstrip("-").isdigit() else text for name, text in pairs}


def read_frames(log):
    at = 0
    while at < len(log):
        start = log.index(b"\n", at) + 1
        kind, size, time, tid, *words = log[at : start - 1].decode().split("\t")
        at = start + int(size)
        values = named_values(words)
        yield SimpleNamespace(kind=kind, time=int(time), tid=int(tid), **values, data=log[start:at])


def read_records(buffer, pointees):
    at = 0
    while at < len(buffer):
        (number,) = struct.unpack_from("<I", buffer, at)
        kind, fields = KINDS[number]
        record = {"kind": kind}
        for name, offset, form in (field.split(":") for field in fields.split()):
            values = struct.unpack_from("<" + form.replace("s", "Q"), buffer, at + int(offset))
            record[name] = values if len(values) > 1 else values[0]
            if form == "s":
                record[name] = pointees[values[0]][:-1].decode() if values[0] else None
        yield SimpleNamespace(**record)
        at += SIZES[number]


class Log:
    """Each buffer's frame also has `contents`: its records."""

    def __init__(self, path):
        self.all_frames = list(read_frames(content(path)))
        pointees = {}
        for frame in self.all_frames:
            if frame.kind == "pointee":
                pointees[frame.address] = frame.data
            elif frame.kind == "buffer":
                frame.contents = list(read_records(frame.data, pointees))
        self.all_records = [record for frame in self.frames("buffer") for record in frame.contents]

    def frames(self, kind, **wanted):
        return matching(self.all_frames, kind=kind, **wanted)

    def records(self, kind, **wanted):
        return matching(self.all_records, kind=kind, **wanted)


def matching(items, **wanted):
    return [item for item in items if wanted.items() <= vars(item).items()]


def describe(item):
    return " ".join(
        f"{name}={value}" for name, value in vars(item).items() if name not in ("data", "contents")
    )


if __name__ == "__main__":
    for frame in Log(sys.argv[1]).all_frames:
        print(describe(frame), frame.data[:100] if frame.kind in ("nvtx", "state") else "")
        for record in getattr(frame, "contents", []):
            print("   ", describe(record))
