"""Recordings that are given orders while they run."""

import contextlib
import json
import subprocess
import uuid
from pathlib import Path

from support import RANGES, TUTTI, Puppet, Report, built, tutti, wait_until


def session_named(name):
    listed = json.loads(tutti("sessions", "-f", "json").stdout)
    return next((session for session in listed if session["Session"] == name), {})


def ranges_in(report):
    return report.rows(f"SELECT name, depth, clipped FROM {RANGES} ORDER BY ts, depth")


def files():
    return sorted(path.name for path in Path().iterdir())


class Session(Puppet):
    def __init__(self, process, name):
        self.name = name
        super().__init__(process)

    def order(self, command, *words, **options):
        return tutti(command, "--session", self.name, *words, **options)

    def report_of(self, command, *words):
        return Report(self.order(command, *words).stdout.strip())

    def await_state(self, state):
        wait_until(lambda: session_named(self.name).get("State") == state)

    def await_reports(self, count):
        wait_until(lambda: session_named(self.name).get("Reports") == count)


def new_name():
    return f"test-{uuid.uuid4().hex}"


@contextlib.contextmanager
def session(*options, command="profile", program=None, before=()):
    name = new_name()
    words = [*before, TUTTI, command, "--session", name, "-o", "r", *options]
    words += program or [built("puppet")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(words, text=True, start_new_session=True, **pipes) as process:
        try:
            yield Session(process, name)
        finally:
            process.kill()
