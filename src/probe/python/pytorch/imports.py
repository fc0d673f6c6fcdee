"""Hears of imports, so that each part of PyTorch is hooked once the program has asked for it."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import local as _local
    from typing import Any

    from .hooks import Function
else:
    from _thread import _local


class ImportWatcher:
    """Calls back when a module has been imported. On sys.meta_path only while it waits for one."""

    def __init__(self) -> None:
        self.waiting: dict[str, Function] = {}
        self.searching = _local()

    def after_import(self, name: str, callback: "Function") -> None:
        if sys.modules.get(name) is not None:
            callback(sys.modules[name])
            return
        self.waiting[name] = callback
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        # Another import hook may, like this one, ask all the others.
        if name not in self.waiting or name in vars(self.searching):
            return None
        vars(self.searching)[name] = True
        try:
            for finder in list(sys.meta_path):
                spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
                if spec:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = WatchedLoader(spec, self)
                    return spec
            return None
        finally:
            del vars(self.searching)[name]

    def imported(self, name: str, module: "Any") -> None:
        callback = self.waiting.pop(name, None)
        if callback:
            callback(module)
        if not self.waiting:
            self.close()

    def close(self) -> None:
        self.waiting.clear()
        if self in sys.meta_path:
            # A new list, since another thread's import may be walking the old one.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]


class WatchedLoader:
    """Stands in for a module's loader until just before the module runs."""

    def __init__(self, spec: "Any", watcher: ImportWatcher) -> None:
        self._spec, self._loader, self._watcher = spec, spec.loader, watcher

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "Any") -> None:
        if self._spec.loader is self:
            self._spec.loader = self._loader
        if getattr(module, "__loader__", None) is self:
            module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._watcher.imported(self._spec.name, module)
