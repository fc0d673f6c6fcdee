"""Checks that includes point one way: each folder of src may use only those below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    {"base"},
    {"wire", "store", "symbols"},
    {"model"},
    {"import", "record", "analysis"},
    {"query", "export", "merge"},
    {"server", "sim"},
    {"cli"},
]
LEVELS = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+/[^"]+)"', re.MULTILINE)


def objection(source: Path, folder: str, included: str) -> str | None:
    target = included.split("/")[0]
    if target == folder:
        return None
    if folder in ("probe", "wire"):
        header_only = target == "base" and not (source / included).with_suffix(".c").exists()
        return None if target == "wire" or header_only else "only wire and header-only base"
    if folder not in LEVELS:
        return "nothing until it has a layer"
    return None if LEVELS.get(target, len(LAYERS)) < LEVELS[folder] else "only lower layers"


def violations(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]")):
        folder = path.relative_to(source).parts[0]
        for included in INCLUDE.findall(path.read_text()):
            if allowed := objection(source, folder, included):
                yield f"{path} includes {included}, but {folder} may include {allowed}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or None)
