import os

import pytest
from support import Report, built, tutti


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
    tutti("profile", "-o", path, built("pipeline"))
    return Report(path)
