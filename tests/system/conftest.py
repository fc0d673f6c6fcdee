import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import APIS_ONLY, PROBE, TUTTI, Report, built, needs_perf, tutti


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the heavy tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path):
    previous = os.getcwd()
    os.chdir(tmp_path)
    yield
    os.chdir(previous)


@pytest.fixture(scope="session")
def pipeline(tmp_path_factory):
    path = tmp_path_factory.mktemp("pipeline") / "pipeline.tutti"
    tutti("profile", *APIS_ONLY, "-o", path, built("pipeline"))
    return Report(path)


@pytest.fixture
def public():
    """An installation that every user can read, with a space in its path."""
    with tempfile.TemporaryDirectory(prefix="a b") as name:
        folder = Path(name)
        programs = [TUTTI, built("family"), built("stacks"), built("without_perf")]
        for target, sources in (("bin", programs), ("lib/tutti", [PROBE])):
            (folder / target).mkdir(parents=True)
            for source in sources:
                shutil.copy(source, folder / target)
        folder.chmod(0o777)
        yield folder


@pytest.fixture(params=["perf", "timers"])
def sampler(request):
    """The words that go before `tutti` to make it sample in that way."""
    if request.param == "timers":
        return [built("without_perf")]
    needs_perf()
    return []
