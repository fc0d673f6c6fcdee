"""Recording the running interpreter."""

from __future__ import annotations

import contextlib
import ctypes
import os
import threading

from . import _annotations, _binary, _environment
from ._binary import Error
from ._recorder import Recorder
from ._report import Report

_PRELOADED = (
    "this process is already recorded by `tutti profile`, or by its parent's tutti.profile(); "
    "mark the block with tutti.range() instead"
)
_NESTED = "a recording is already under way; mark a part of it with tutti.range() instead"

_is_recording = threading.Lock()
_current: Run | None = None


def _load_probe(path: str) -> ctypes.PyDLL:
    """Globally, so that extensions that use tutti.h find it. Its calls need the GIL."""
    try:
        return ctypes.PyDLL(path, ctypes.RTLD_GLOBAL)
    except OSError as cause:
        raise Error(f"cannot load the probe: {cause}") from None


class Run(Report):
    """A recording of a `with` block, and afterwards its report."""

    __module__ = "tutti"

    def __init__(self, words: list[str]) -> None:
        super().__init__(None)
        if any(word.partition("=")[0] == "--pid" for word in words):
            raise Error("only this process can be recorded; for another, run `tutti profile --pid`")
        self._words = words
        self._undo = contextlib.ExitStack()

    def __enter__(self) -> Run:
        if self._path:
            raise Error("a run records once; call tutti.profile() again")
        with contextlib.ExitStack() as undo:
            if not _is_recording.acquire(blocking=False):
                raise Error(_NESTED)
            undo.callback(_is_recording.release)
            if os.environ.get("TUTTI_SESSION"):
                raise Error(_PRELOADED)
            self._owner = os.getpid()
            self._recorder = Recorder(self._words)
            try:
                self._join(undo)
            except BaseException:
                self._recorder.abandon()
                raise
            self._undo = undo.pop_all()
        return self

    def _join(self, undo: contextlib.ExitStack) -> None:
        global _current
        path, variables = self._recorder.shake_hands()
        # Before the variables are set, or it would take itself for preloaded.
        self._probe = _load_probe(variables["TUTTI_PROBE"])
        undo.callback(_environment.leave)
        _environment.enter(variables)
        undo.callback(self._leave)
        _current = self
        failure = self._probe.tutti_join_v1()
        if failure:
            raise Error(f"cannot join the recording: {os.strerror(failure)}")
        _annotations.connect(self._probe)
        self._path = path

    def _leave(self) -> None:
        global _current
        _current = None
        self._probe.tutti_leave_v1()
        _annotations.connect(self._probe)

    def __exit__(self, kind: object, exception: BaseException | None, trace: object) -> None:
        try:
            self._undo.close()
        finally:
            if os.getpid() == self._owner:  # a fork leaves only its own part
                self._stop_recorder(exception)

    def _stop_recorder(self, exception: BaseException | None) -> None:
        try:
            self._recorder.stop()
        except Error as failure:
            if not exception:
                raise
            _binary.pass_on(f"tutti: {failure}\n".encode())  # the block's own matters more


def _follow_fork() -> None:
    if _current:
        _current._recorder.allow_reading()
        _current._recorder.disown()
        _current._probe.tutti_join_v1()


os.register_at_fork(after_in_child=_follow_fork)


def profile(output: str | os.PathLike[str] | None = None, **options: object) -> Run:
    """Records this interpreter, and the children that it starts, during a `with` block.

    `output` and the keywords are the options of `tutti profile`: `pytorch=True` is `--pytorch`.
    A string may hold the patterns of `--output`; a path object is taken as it is.
    """
    if isinstance(output, os.PathLike):
        output = os.fspath(output).replace("%", "%%")
    return Run(_binary.option_words({"output": output, **options}))
