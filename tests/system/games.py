"""The programs and shaders of tests/programs/game."""

import shutil
from pathlib import Path

from support import ROOT, installed, run

SOURCES = ROOT / "tests" / "programs" / "game"
SHADERS = ["triangle.vert", "waves.frag", "particles.comp"]


def compile_shader(name: str, *options: str) -> Path:
    """Into the current folder. The source is named as shaders/NAME."""
    if not Path("shaders").exists():
        shutil.copytree(SOURCES, "shaders")
    run(installed("glslangValidator"), "-V", *options, f"shaders/{name}", "-o", f"{name}.spv")
    return Path(f"{name}.spv")


def compile_shaders(*options: str) -> None:
    for name in SHADERS:
        compile_shader(name, *options)
