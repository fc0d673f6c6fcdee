"""Reading a report, or another tool's trace."""

from __future__ import annotations

import csv
import io
import json
import os
import shutil
import tempfile
import weakref
from pathlib import Path

from . import _binary
from ._table import Table
from ._viewer import Viewer

_MAGIC = b"\x89TUTTI\r\n"


def _table(command: str, *words: str) -> Table:
    output, said = _binary.run(command, "--format=json", *words)
    _binary.pass_on(said)
    rows = json.loads(output)
    if rows:
        return Table(rows, rows[0])
    # Without rows, only CSV names the columns.
    header, _ = _binary.run(command, "--format=csv", *words)
    return Table([], next(csv.reader(io.StringIO(header)), []))


class Report:
    """A report, from `tutti.open` or `tutti.profile`."""

    __module__ = "tutti"

    def __init__(self, path: Path | None, imported: Path | None = None) -> None:
        self._path, self._imported = path, imported

    @property
    def path(self) -> Path:
        """The file, as an absolute path."""
        if not self._path:
            raise _binary.Error("nothing is recorded yet; use `with tutti.profile() as run:`")
        return self._path

    def _file_to_read(self) -> str:
        return str(self._imported or self.path)

    def stats(self, name: str, **options: object) -> Table:
        """One table of `tutti stats`, whose options the keywords become."""
        if not name.strip() or "," in name:
            raise _binary.Error(f"stats takes the name of one table, not {name!r}")
        words = _binary.option_words({**options, "report": name})
        return _table("stats", *words, "--", self._file_to_read())

    def query(self, sql: str) -> Table:
        """The result of one statement of read-only SQL."""
        return _table("query", "--", self._file_to_read(), sql)

    def view(self, *, height: int = 640, **options: object) -> Viewer:
        """Starts the viewer, `height` pixels high. Other keywords are options of `tutti view`."""
        return Viewer(self.path, height, options)

    def __repr__(self) -> str:
        return f"<tutti.{type(self).__name__} {self._path or 'not yet started'}>"


def _remove_own(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork
        shutil.rmtree(folder, ignore_errors=True)


def _is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False  # importing it says why


def open(path: str | os.PathLike[str]) -> Report:
    """Opens a report. Another tool's trace is imported, once, into a temporary file."""
    file = Path(path).absolute()
    if _is_report(file):
        report = Report(file)
        _binary.run("query", "--", str(file), "SELECT 1")  # refuses one that cannot be read
        return report
    folder = tempfile.mkdtemp(prefix="tutti-")
    imported = Path(folder, "imported.tutti")
    report = Report(file, imported)
    remove = weakref.finalize(report, _remove_own, folder, os.getpid())
    try:
        _, said = _binary.run("import", "-o", str(imported).replace("%", "%%"), "--", str(file))
    except BaseException:
        remove()
        raise
    notes = [line for line in said.splitlines(True) if not line.startswith(b"tutti: wrote ")]
    _binary.pass_on(b"".join(notes))
    return report
