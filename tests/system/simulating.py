"""Builds CUDA programs, and runs them on the simulator."""

import csv
import re
import shutil
from pathlib import Path

from support import BUILD, ROOT, TOOLS, Report, lacking, run, tutti

PROGRAMS = ROOT / "tests" / "programs" / "sim"
KERNELS = ROOT / "bench" / "kernels"


def nvcc():
    folders = [Path("/usr/local/cuda/bin"), TOOLS / "nvcc" / "bin"]
    found = shutil.which("nvcc") or shutil.which("nvcc", path=":".join(map(str, folders)))
    return Path(found).resolve() if found else lacking("nvcc")


def stub_folder():
    """nvcc is asked, since what is on PATH may be a script that runs it from elsewhere."""
    plan = run(nvcc(), "--dryrun", "-x", "cu", "/dev/null").stderr
    return Path(re.search(r'-L([^"\s]+/stubs)', plan)[1])


def compiled(source, *flags, name=None):
    """Kept from run to run, since nvcc is slow."""
    program = BUILD / "tests" / "sim" / (name or source.stem)
    newest = max(path.stat().st_mtime for path in source.parent.glob("*.cu*"))
    if not program.exists() or program.stat().st_mtime < newest:
        program.parent.mkdir(exist_ok=True)
        usual = ["-cudart", "shared", "-lineinfo", "-g", "-O1", "-I", ROOT / "include"]
        architecture = [] if any("arch" in str(flag) for flag in flags) else ["-arch=sm_80"]
        run(nvcc(), *usual, *architecture, "-o", program, source, *flags)
    return program


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


class Simulation(Report):
    def __init__(self, *words, **options):
        shutil.rmtree("out", ignore_errors=True)
        done = tutti("sim", "--output", "out", *words, **options)
        (self.top,) = Path("out").resolve().iterdir()
        self.folder = self.top / "simulator"
        super().__init__(self.folder / "visualize_data.bin")
        self.stdout, self.stderr = done.stdout, done.stderr

    def times(self):
        return {
            row["Kernel"].split("(")[0]: row["Time (ns)"] for row in self.stats("sim_kernel_sum")
        }
