"""pack_wheel.py TREE VERSION FOLDER: packs an installation as a wheel."""

import base64
import hashlib
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

TAG = "py3-none-manylinux_2_28_x86_64"
SUMMARY = "A whole-system profiler: threads, Python and GPU work on one timeline"


def members(tree: Path, version: str) -> Iterator[tuple[str, bytes, int]]:
    package = tree / "lib" / "tutti" / "python"
    for path in sorted(path for path in tree.rglob("*") if path.is_file()):
        name = f"tutti-{version}.data/data/{path.relative_to(tree)}"
        if path.is_relative_to(package):
            name = str(path.relative_to(package))
        yield name, path.read_bytes(), path.stat().st_mode
    notes = {
        "METADATA": f"Metadata-Version: 2.1\nName: tutti\nVersion: {version}\n"
        f"Summary: {SUMMARY}\nRequires-Python: >=3.8\n",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: tutti\nRoot-Is-Purelib: false\nTag: {TAG}\n",
    }
    for name, text in notes.items():
        yield f"tutti-{version}.dist-info/{name}", text.encode(), 0o100644


def pack(tree: Path, version: str, folder: Path) -> None:
    record, lines = f"tutti-{version}.dist-info/RECORD", []
    with zipfile.ZipFile(folder / f"tutti-{version}-{TAG}.whl", "w") as wheel:
        for name, content, mode in members(tree, version):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            lines.append(f"{name},sha256={digest.decode()},{len(content)}\n")
        wheel.writestr(record, "".join([*lines, f"{record},,\n"]))


if __name__ == "__main__":
    pack(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
