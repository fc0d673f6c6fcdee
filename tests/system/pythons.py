"""The interpreters and programs that the tests of Python share."""

import pytest
from support import ROOT, conda_tool

PYTHON = "/usr/bin/python3"
VERSIONS = [f"3.{minor}" for minor in range(8, 15)] + ["3.13t", "3.14t"]


def on_every_version_but(*left_out):
    others = (pytest.param(v, marks=pytest.mark.full) for v in VERSIONS if v not in left_out)
    return pytest.mark.parametrize("version", ["system", *others])


on_every_version = on_every_version_but()


def interpreter(version):
    return PYTHON if version == "system" else conda_tool(f"python{version}/bin/python")


def program(name):
    return ROOT / "tests" / "programs" / "python" / f"{name}.py"


def line_of(name, text):
    lines = program(name).read_text().splitlines()
    (number,) = (index + 1 for index, line in enumerate(lines) if line.strip() == text)
    return number


def stacks(report, columns="function, file, line"):
    """Each stack's frames, from the root."""
    found = {None: ()}
    for stack, parent, *frame in report.rows(
        f"SELECT id, parent_id, {columns} FROM stacks ORDER BY 1"
    ):
        found[stack] = (*found[parent], tuple(frame))
    return found
