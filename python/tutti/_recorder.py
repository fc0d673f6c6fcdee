"""The `tutti profile --pid` that records this process. src/record/handshake.h is its other half."""

from __future__ import annotations

import contextlib
import ctypes
import os
import tempfile
from pathlib import Path

from . import _binary

_PROTOCOL = "tutti-handshake-1"
_PR_SET_PTRACER = 0x59616D61

_prctl = ctypes.CDLL(None).prctl
_prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_ulong, ctypes.c_ulong, ctypes.c_ulong]


class Recorder:
    """It ends when it is stopped, or with this process."""

    def __init__(self, words: list[str]) -> None:
        command = [_binary.find(), "profile", f"--pid={os.getpid()}", "--probe-handshake", *words]
        # A file, since a full pipe would hold the recorder up.
        self._said = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        try:
            self._child = _binary.start(command, self._said)
        except BaseException:
            self._said.close()
            raise

    def allow_reading(self) -> None:
        """Under Yama, only ancestors may read a process unasked. Without it, this just fails."""
        _prctl(_PR_SET_PTRACER, self._child.pid, 0, 0, 0)

    def shake_hands(self) -> tuple[Path, dict[str, str]]:
        """Starts the recording. Gives the report's path, and the variables to set."""
        self.allow_reading()
        assert self._child.stdin and self._child.stdout
        with contextlib.suppress(BrokenPipeError), self._child.stdin:
            self._child.stdin.write(b"\n")
        answer = b""
        with self._child.stdout:
            while not answer.endswith(b"\0\0"):
                more = self._child.stdout.read(1 << 16)
                if not more:
                    self._child.wait()
                    raise _binary.failure(self._last_words(), self._child.returncode)
                answer += more
        protocol, path, *entries = os.fsdecode(answer[:-2]).split("\0")
        if protocol != _PROTOCOL:
            raise _binary.Error("the package `tutti` and the program are of different versions")
        return Path(path).absolute(), dict(entry.split("=", 1) for entry in entries)

    def _last_words(self) -> bytes:
        with self._said:
            self._said.seek(0)
            return self._said.read()

    def stop(self) -> None:
        """Waits for the report, and shows the recorder's summary and notes."""
        self._child.terminate()
        status = self._child.wait()
        if status:
            raise _binary.failure(self._last_words(), status)
        _binary.pass_on(self._last_words())

    def disown(self) -> None:
        """In a fork, which has no such child: polling finds that out."""
        self._child.poll()
        self._said.close()

    def abandon(self) -> None:
        self._child.terminate()
        for file in (self._child.stdin, self._child.stdout, self._said):
            assert file
            file.close()
        self._child.wait()
