"""Ranges, marks and counters, through the table that include/tutti.h describes."""

from __future__ import annotations

import ctypes
import functools
from typing import Any, Callable, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class _Table(ctypes.Structure):
    # These keep the GIL: letting go of it would cost more than the call, and switch threads.
    _fields_ = (
        ("range_push", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_char_p)),
        ("range_pop", ctypes.PYFUNCTYPE(ctypes.c_int)),
        ("range_start", ctypes.PYFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p)),
        ("range_end", ctypes.PYFUNCTYPE(None, ctypes.c_uint64)),
        ("mark", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
        ("counter", ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_double)),
    )


class _Calls:
    def __init__(self, table: _Table) -> None:
        self.push, self.pop = table.range_push, table.range_pop
        self.start, self.end = table.range_start, table.range_end
        self.mark, self.counter = table.mark, table.counter


class _CaptureTable(ctypes.Structure):
    _fields_ = (("start", ctypes.PYFUNCTYPE(None)), ("stop", ctypes.PYFUNCTYPE(None)))


_calls: _Calls | None = None  # None outside a recording
_capture: _CaptureTable | None = None


def connect(probe: ctypes.PyDLL) -> None:
    global _calls, _capture
    get_table = getattr(probe, "tutti_get_annotations_v1", None)
    if get_table:
        get_table.restype = ctypes.POINTER(_Table)
        table = get_table()
        _calls = _Calls(table.contents) if table else None
    get_capture = getattr(probe, "tutti_get_capture_v1", None)
    if get_capture:
        get_capture.restype = ctypes.POINTER(_CaptureTable)
        _capture = get_capture().contents


def _encoded(name: str) -> bytes:
    return str(name).encode("utf-8", "backslashreplace")


class range:
    """A named span of time: a context manager, and a decorator.

    With `with`, and on a function, ranges nest on their thread. With `async with`, and on a
    coroutine or generator function, they may overlap.
    """

    __module__ = "tutti"
    __slots__ = ("_name", "_open")

    def __init__(self, name: str) -> None:
        if callable(name):
            raise TypeError('a range needs a name, as in @tutti.range("step")')
        self._name = name
        # What ends each entry. One that began outside a recording must end nothing within it.
        self._open: list[Callable[[], object] | None] = []

    def __enter__(self) -> None:
        calls = _calls
        self._open.append(calls.pop if calls else None)
        if calls:
            calls.push(_encoded(self._name))

    def __exit__(self, *exception: object) -> None:
        end = self._open.pop()
        if end:
            end()

    def _start(self) -> Callable[[], object]:
        calls = _calls
        if not calls:
            return lambda: None
        return functools.partial(calls.end, calls.start(_encoded(self._name)))

    async def __aenter__(self) -> None:
        self._open.append(self._start())

    async def __aexit__(self, *exception: object) -> None:
        self.__exit__()

    def __call__(self, function: Function) -> Function:
        import inspect  # slow to import, and only needed here

        name = _encoded(self._name)

        def call(*args: Any, **keywords: Any) -> Any:
            calls = _calls
            if not calls:
                return function(*args, **keywords)
            calls.push(name)
            try:
                return function(*args, **keywords)
            finally:
                calls.pop()

        async def await_(*args: Any, **keywords: Any) -> Any:
            end = self._start()
            try:
                return await function(*args, **keywords)
            finally:
                end()

        def iterate(*args: Any, **keywords: Any) -> Any:
            end = self._start()
            try:
                return (yield from function(*args, **keywords))
            finally:
                end()

        wrapper: Callable[..., Any] = call
        if inspect.iscoroutinefunction(function):
            wrapper = await_
        elif inspect.isgeneratorfunction(function):
            wrapper = iterate
        elif inspect.isasyncgenfunction(function):
            raise TypeError("in an asynchronous generator, use `async with tutti.range(...)`")
        return cast(Function, functools.wraps(function)(wrapper))


def mark(name: str) -> None:
    """Marks this moment on this thread."""
    calls = _calls
    if calls:
        calls.mark(_encoded(name))


def counter(name: str, value: float) -> None:
    """Sets the process's counter of that name."""
    calls = _calls
    if calls:
        calls.counter(_encoded(name), float(value))


def capture_start() -> None:
    """Under `tutti profile --capture-range tutti`, begins the capture."""
    if _capture:
        _capture.start()


def capture_stop() -> None:
    """Ends it."""
    if _capture:
        _capture.stop()


connect(ctypes.PyDLL(None))  # finds the probe that `tutti profile` has preloaded
