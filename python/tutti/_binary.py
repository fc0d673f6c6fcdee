"""Finding and running the `tutti` program."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import IO, Iterator, Mapping
from urllib.parse import unquote, urlsplit

from . import _environment


class Error(Exception):
    """Tutti could not do what was asked."""

    __module__ = "tutti"


def _checkouts() -> Iterator[Path]:
    yield Path(__file__).resolve().parents[2]
    # pip notes the folder that it installed from.
    for note in Path(__file__).parents[1].glob("tutti-*.dist-info/direct_url.json"):
        source = urlsplit(json.loads(note.read_bytes())["url"])
        if source.scheme == "file":
            yield Path(unquote(source.path)).parent


def _own_programs() -> Iterator[Path]:
    """Those that came with this package, and so are of its version."""
    for checkout in _checkouts():
        if (checkout / "include" / "tutti.h").exists():
            yield checkout / "build" / "bin" / "tutti"
    # An installation and a wheel both put it above the package.
    for prefix in Path(__file__).resolve().parents:
        if (prefix / "lib" / "tutti" / "libtutti-probe.so").exists():
            yield prefix / "bin" / "tutti"


def find() -> str:
    named = os.environ.get("TUTTI_BINARY")
    if named:
        found = shutil.which(named)
        if not found:
            raise Error(f"TUTTI_BINARY is {named!r}, which is no program")
        return found
    for program in _own_programs():
        if program.exists():
            return str(program)
    found = shutil.which("tutti")
    if not found:
        raise Error("cannot find the program `tutti`; put it on PATH, or name it in TUTTI_BINARY")
    return found


def _text_of(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (list, tuple, set, frozenset)):
        return ",".join(map(_text_of, value))
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def option_words(options: Mapping[str, object]) -> list[str]:
    return [
        f"--{name.replace('_', '-')}={_text_of(value)}"
        for name, value in options.items()
        if value is not None
    ]


def failure(said: bytes, status: int | None) -> Error:
    lines = said.decode(errors="replace").splitlines()
    text = "\n".join(line[len("tutti: ") :] if line[:7] == "tutti: " else line for line in lines)
    if status is not None and status < 0:
        return Error(f"tutti was ended by signal {-status}\n{text}".strip())
    return Error(text or f"tutti ended with status {status}")


def pass_on(said: bytes) -> None:
    """A notebook shows only what goes through sys.stderr."""
    if said and sys.stderr:
        sys.stderr.write(said.decode(errors="replace"))
        sys.stderr.flush()


def start(command: list[str], stderr: int | IO[bytes]) -> subprocess.Popen[bytes]:
    """In a session of its own, which neither a terminal's Ctrl-C nor Jupyter's reaches."""
    try:
        return subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=_environment.unrecorded(),
            start_new_session=True,
        )
    except OSError as cause:
        raise Error(f"cannot run {command[0]}: {cause.strerror}") from None


def run(*words: str) -> tuple[str, bytes]:
    """Gives its output, and what it said besides."""
    with start([find(), *words], subprocess.PIPE) as child:
        try:
            output, said = child.communicate()
        except BaseException:
            child.terminate()
            raise
    if child.returncode:
        raise failure(said, child.returncode)
    return output.decode(errors="replace"), said
