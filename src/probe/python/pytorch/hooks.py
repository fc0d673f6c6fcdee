"""Replaces functions of PyTorch's with wrappers, in a way that can fail and can be undone."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from threading import local as _local
    from typing import Any, Protocol

    from .imports import ImportWatcher
    from .operators import Operators
    from .places import Place

    Function = Callable[..., Any]

    class Probe(Protocol):
        def push(self, name: str, /) -> object: ...
        def pop(self) -> object: ...
        def note(self, text: str, /) -> object: ...
        def enter(self, name: str, /, *facts: str | int) -> int: ...
        def leave(self) -> object: ...
        def complete(self, name: str, /, *facts: str | int) -> object: ...
        def set_rank(self, rank: int, world_size: int, /) -> object: ...
else:
    from _thread import _local


class Running:
    """A thread's innermost module. Apart from ThreadState, whose attributes are slow to reach."""

    def __init__(self) -> None:
        self.place: Place | None = None


class ThreadState(_local):
    compiling = False
    optimizer: "int | None" = None  # the id of the one whose step is running
    emitting = False  # NVTX for operators, at our request

    def __init__(self) -> None:
        self.running = Running()


class Hooks:
    def __init__(self, probe: "Probe", wants_operators: bool, wants_shapes: bool) -> None:
        self.probe = probe
        self.wants_operators, self.wants_shapes = wants_operators, wants_shapes
        self.installed = True  # a wrapper that someone else has wrapped outlives its removal
        self.undoing: list[Function] = []
        self.noted: set[str] = set()
        self.watcher = ImportWatcher()
        self.thread = ThreadState()
        self.operators: Operators | None = None
        self.is_traced: Function = lambda: False
        self.wants_ranges, self.wants_ranks = True, False

    def note(self, text: str) -> None:
        if text not in self.noted:
            self.noted.add(text)
            self.probe.note(text)

    def attempt(self, what: str, hook: "Function", *arguments: "Any") -> "Any":
        try:
            return hook(*arguments)
        except Exception as error:
            version = getattr(sys.modules.get("torch"), "__version__", "of an unknown version")
            self.note(f"PyTorch {version} gets no {what}: {type(error).__name__}: {error}")
            return None

    def remove(self) -> None:
        self.installed = False
        self.watcher.close()
        while self.undoing:
            self.attempt("clean removal of a hook", self.undoing.pop())

    def replace(self, owner: "Any", name: str, replacement: "Any") -> None:
        original = getattr(owner, name)
        setattr(owner, name, replacement)

        def restore() -> None:
            if getattr(owner, name) is replacement:
                setattr(owner, name, original)

        self.undoing.append(restore)

    def replace_everywhere(self, pairs: "list[tuple[Function, Function]]") -> None:
        rebind_globals(pairs)
        self.undoing.append(lambda: rebind_globals([(new, old) for old, new in pairs]))

    def in_range(self, label: str, function: "Function", args: "Any", kwargs: "Any") -> "Any":
        if self.thread.compiling or not self.installed:
            return function(*args, **kwargs)
        operators = self.operators
        started = operators and self.attempt("operator ranges in a thread", operators.start)
        try:
            # Inside the `try`, because Ctrl-C is raised just after a call.
            self.probe.push(label)
            return function(*args, **kwargs)
        finally:
            self.probe.pop()
            if operators and started and not is_main_thread():
                self.attempt("operator ranges in a thread", operators.stop)

    def ranged(self, label: str, function: "Function") -> "Function":
        is_traced, in_range = self.is_traced, self.in_range

        def ranged_call(*args: "Any", **kwargs: "Any") -> "Any":
            if is_traced():
                return function(*args, **kwargs)
            return in_range(label, function, args, kwargs)

        return disguised(ranged_call, function)

    def after_import(self, name: str, what: str, hook: "Function", *arguments: "Any") -> None:
        self.watcher.after_import(name, lambda module: self.attempt(what, hook, *arguments, module))


def is_main_thread() -> bool:
    import threading

    return threading.get_ident() == threading.main_thread().ident


def disguised(wrapper: "Function", original: "Function") -> "Function":
    import functools

    return functools.update_wrapper(wrapper, original)


def rebind_globals(pairs: "list[tuple[Function, Function]]") -> None:
    """Swaps each old function for the new one, in every module that has imported it."""
    replacements = {id(old): new for old, new in pairs}
    for module in list(sys.modules.values()):
        if issubclass(type(module), type(sys)):
            names = object.__getattribute__(module, "__dict__")  # vars() would wake a lazy module
            for name, value in names.copy().items():
                if id(value) in replacements:
                    names[name] = replacements[id(value)]
