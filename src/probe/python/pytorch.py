"""Ranges for PyTorch. The probe runs this as a private module, and calls `install`.

That can happen before the standard library is importable, so the top level uses only built-in
modules. Nothing here imports a part of PyTorch: each is hooked once the program has imported it.

torch.compile meets a wrapper in two ways. It inlines one that compiled code calls: so each first
asks `is_traced()`, and then only calls the original, touching no global (Dynamo would try to import
this module). And it would compile one that runs between graphs: so all code here is marked to skip.
"""

import sys
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from threading import local as _local
    from types import CodeType
    from typing import Any, Protocol

    Function = Callable[..., Any]
    Route = tuple[str, ...]

    class Probe(Protocol):
        def push(self, name: str, /) -> object: ...
        def pop(self) -> object: ...
        def note(self, text: str, /) -> object: ...
else:
    from _thread import _local


# No one version has them all.
COLLECTIVES = """
    all_gather all_gather_coalesced all_gather_into_tensor all_gather_multigpu all_gather_object
    all_gather_single all_reduce all_reduce_coalesced all_reduce_multigpu all_to_all
    all_to_all_single barrier batch_isend_irecv broadcast broadcast_multigpu broadcast_object_list
    gather gather_object irecv isend monitored_barrier recv recv_object_list reduce reduce_multigpu
    reduce_scatter reduce_scatter_multigpu reduce_scatter_single reduce_scatter_tensor scatter
    scatter_object_list send send_object_list _all_gather_base _reduce_scatter_base
    _broadcast_coalesced _verify_params_across_processes
"""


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


class Holders:
    """Which modules hold which. PyTorch itself links only downwards."""

    def __init__(self) -> None:
        # By the child's id: its reference, and each holder with the name that it last had for it.
        self.known: dict[int, tuple[ref[Any], list[tuple[ref[Any], str]]]] = {}

    def add(self, holder: "Any", name: str, child: "Any") -> None:
        known, key = self.known, id(child)
        if key not in known:
            known[key] = (ref(child, lambda _: known.pop(key, None)), [])
        holders = known[key][1]
        if not any(other() is holder for other, _ in holders):
            holders[:] = [*(each for each in holders if each[0]() is not None), (ref(holder), name)]

    def survey(self, model: "Any") -> None:
        """Finds what was never registered, as in a model that was copied or unpickled."""
        pending, seen = [model], {id(model)}
        while pending:
            holder = pending.pop()
            for name, child in list(children_of(holder).items()):
                if child is None:
                    continue
                self.add(holder, name, child)
                if id(child) not in seen:
                    seen.add(id(child))
                    pending.append(child)

    def of(self, module: "Any") -> "Iterator[tuple[Any, str]]":
        """Those that hold it now, oldest first, each with its name for it."""
        entry = self.known.get(id(module))
        for reference, last_name in entry[1][:] if entry else ():
            holder = reference()
            children = {} if holder is None else children_of(holder)
            if last_name in children and children[last_name] is module:
                yield holder, last_name
            else:
                yield from [(holder, name) for name, child in children.items() if child is module]

    def routes_to(self, module: "Any") -> "dict[int, Route]":
        """The shortest way down from each module above it, by that module's id."""
        routes: dict[int, Route] = {id(module): ()}
        reached = [module]
        for below in reached:
            for holder, name in self.of(below):
                if id(holder) not in routes:
                    routes[id(holder)] = (name, *routes[id(below)])
                    reached.append(holder)
        return routes

    def outermost(self, module: "Any") -> "tuple[Any, Route]":
        route: Route = ()
        seen = {id(module)}
        while True:
            for holder, name in self.of(module):
                if id(holder) not in seen:
                    seen.add(id(holder))
                    module, route = holder, (name, *route)
                    break
            else:
                return module, route


def children_of(module: "Any") -> "Any":
    return vars(module).get("_modules", {})


class Place:
    """A module as called from another place. It holds good while `route` leads from `anchor` to it.

    A shared module has a place, and so a name, under each of its callers.
    """

    anchor: "ref[Any]"
    in_model: bool  # not a stray, such as a slice of a Sequential or a loss made on the spot
    kind: str
    label: str
    module: "ref[Any]"
    path: "Route"
    route: "Route"

    def __init__(self, caller: "Place | None") -> None:
        self.caller = caller
        self.callees: dict[int, Place] = {}

    def enclosing(self, routes: "dict[int, Route]") -> "Place | None":
        """The innermost running part of the model that has one of these routes."""
        place = self
        while place.caller:
            if place.in_model and id(place.module()) in routes:
                return place
            place = place.caller
        return None

    def add_callee(self, module: "Any", holders: Holders) -> "Place":
        routes = holders.routes_to(module)
        above = self.enclosing(routes)
        if not above:
            holders.survey(self.module() if self.caller else module)
            routes = holders.routes_to(module)
            above = self.enclosing(routes)

        place = Place(self)
        if above:
            place.anchor, place.route = above.module, routes[id(above.module())]
            place.path = above.path + place.route
        else:
            model, place.route = holders.outermost(module)
            place.anchor, place.path = ref(model), place.route
        place.in_model = bool(above) or not self.caller
        place.kind = type(module).__name__
        # torch.compile's wrapper should not rename what it wraps.
        path = ".".join(name for name in place.path if name != "_orig_mod")
        place.label = f"{path} ({place.kind})" if path else place.kind

        callees, key = self.callees, id(module)
        place.module = ref(module, lambda _: callees.pop(key, None))
        callees[key] = place
        return place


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


class Operators:
    """Keeps PyTorch's NVTX emission on, as emit_nvtx does, but without initialising CUDA.

    It is a profiler, of which a thread can have only one, and autograd's threads inherit it. A
    thread must not end with it on, so only the main thread keeps it between ranges.
    """

    def __init__(self, torch: "Any", shapes: bool, thread: ThreadState) -> None:
        autograd = torch.autograd
        self.thread = thread
        self.enable, self.disable = autograd._enable_profiler, autograd._disable_profiler
        self.any_profiler_is_on = autograd._profiler_enabled
        self.set_observed = autograd._enable_record_function
        self.shapes = shapes
        nvtx = autograd.ProfilerState.NVTX
        others = (False, False, False, False, torch._C._profiler._ExperimentalConfig())
        self.configs = {on: autograd.ProfilerConfig(nvtx, on, *others) for on in (False, True)}
        self.program_is_profiling = False

    def start(self) -> bool:
        if self.program_is_profiling or self.any_profiler_is_on():
            return False
        self.enable(self.configs[self.shapes], set())
        self.thread.emitting = True
        return True

    def stop(self) -> None:
        if self.thread.emitting:
            self.thread.emitting = False
            if self.any_profiler_is_on():
                self.disable()

    def drop_shapes(self) -> None:
        self.shapes = False
        if self.thread.emitting:
            self.stop()
            self.start()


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
        self.wants_ranges = True
        self.ranks: Any = None  # pytorch_ranks.py, if it is wanted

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

    def hook_torch(self, torch: "Any") -> None:
        self.is_traced = (
            getattr(getattr(torch, "compiler", None), "is_dynamo_compiling", None)
            or getattr(getattr(torch, "_utils", None), "is_compiling", None)
            or self.is_traced
        )
        if self.ranks:
            self.attempt("collectives to match", self.ranks.hook, self, self.probe, torch)
        self.watcher.after_import("torch._dynamo", self.hook_dynamo)
        if not self.wants_ranges:
            return
        self.attempt("ranges for modules", self.hook_modules, torch)
        self.attempt("ranges for backward", self.hook_backward, torch)
        self.attempt("ranges for optimizers", self.hook_optimizers, torch)
        self.attempt("ranges for DataLoader waits", self.hook_waits, torch)
        self.attempt("ranges for DataLoader fetches", self.hook_fetches, torch)
        self.after_import("torch.distributed", "ranges for collectives", self.hook_collectives)
        if self.wants_operators:
            self.attempt("operator ranges", self.hook_operators, torch)

    def after_import(self, name: str, what: str, hook: "Function") -> None:
        self.watcher.after_import(name, lambda module: self.attempt(what, hook, module))

    def hook_modules(self, torch: "Any") -> None:
        # Not forward hooks: those turn fast paths off, and make torch.compile warn.
        call = torch.nn.Module.__call__
        hooks, thread, is_traced = self, self.thread, self.is_traced
        push, pop = self.probe.push, self.probe.pop
        outside, holders = Place(None), Holders()

        # If all that `call` does is choose between these two, choosing here saves a frame.
        only_chooses = call.__code__.co_names == ("_compiled_call_impl", "_call_impl")

        def call_module(module: "Any", /, *args: "Any", **kwargs: "Any") -> "Any":
            if is_traced():
                return call(module, *args, **kwargs)
            running = thread.running
            caller = running.place
            if caller is None:
                if thread.compiling:
                    return call(module, *args, **kwargs)
                caller = outside
            try:
                place = caller.callees[id(module)]
                found: Any = place.anchor()
                for name in place.route:
                    found = found._modules[name]
            except Exception:
                found = None
            if found is not module or place.kind != type(module).__name__:
                place = hooks.attempt("range for some module", caller.add_callee, module, holders)
                if not place:
                    return call(module, *args, **kwargs)
            if caller is outside:
                try:
                    running.place = place
                    return hooks.in_range(place.label, call, (module, *args), kwargs)
                finally:
                    running.place = None
            try:
                running.place = place
                push(place.label)
                if only_chooses and module._compiled_call_impl is None:
                    return module._call_impl(*args, **kwargs)
                return call(module, *args, **kwargs)
            finally:
                running.place = caller
                pop()

        def registered(holder: "Any", name: str, child: "Any") -> None:
            if not is_traced() and child is not None:
                hooks.attempt("range for some module", holders.add, holder, name, child)

        self.replace(torch.nn.Module, "__call__", disguised(call_module, call))
        # Dynamo goes straight to `forward` only if `__call__` is the one that it remembers.
        self.replace_everywhere([(call, call_module)])
        # Names the parts of a model that is never called itself, but through a `training_step`.
        register = getattr(torch.nn.modules.module, "register_module_module_registration_hook", 0)
        if callable(register):
            self.undoing.append(register(registered).remove)

    def hook_backward(self, torch: "Any") -> None:
        # Below the public functions, which TorchScript and tensor subclasses know by identity.
        autograd = torch.autograd
        if hasattr(autograd, "_engine_run_backward"):
            run = self.ranged("backward", autograd._engine_run_backward)
            self.replace(autograd, "_engine_run_backward", run)
        else:
            engine = autograd.Variable._execution_engine
            run = staticmethod(self.ranged("backward", engine.run_backward))
            ranged_engine = type("Engine", (type(engine),), {"run_backward": run})()
            self.replace(autograd.Variable, "_execution_engine", ranged_engine)

    def hook_optimizers(self, torch: "Any") -> None:
        # PyTorch wraps `step` when a class is first instantiated. Our range goes inside that
        # wrapper, since a learning-rate scheduler may already hold a reference to it.
        base = torch.optim.Optimizer
        name = "_hook_for_profile" if hasattr(base, "_hook_for_profile") else "_patch_step_function"
        wrap_step = getattr(base, name)
        hooks, thread, is_traced = self, self.thread, self.is_traced
        ours: set[Function] = set()

        def hook_class(kind: "Any") -> None:
            cell = cell_of_step(kind.step, wrap_step.__code__.co_filename)
            step = cell.cell_contents
            if step in ours:
                return

            def ranged_step(*args: "Any", **kwargs: "Any") -> "Any":
                if is_traced():
                    return step(*args, **kwargs)
                outer = thread.optimizer
                if outer == id(args[0]):  # super().step()
                    return step(*args, **kwargs)
                try:
                    thread.optimizer = id(args[0])
                    label = f"Optimizer.step ({type(args[0]).__name__})"
                    return hooks.in_range(label, step, args, kwargs)
                finally:
                    thread.optimizer = outer

            ours.add(ranged_step)
            hooks.replace(cell, "cell_contents", disguised(ranged_step, step))

        def wrap_and_hook_step(optimizer: "Any") -> None:
            wrap_step(optimizer)
            if not is_traced() and hooks.installed:
                hooks.attempt("ranges for some optimizer", hook_class, type(optimizer))

        self.replace(base, name, disguised(wrap_and_hook_step, wrap_step))
        kinds = [base]
        for kind in kinds:
            kinds += kind.__subclasses__()
            if getattr(kind.step, "hooked", False):
                self.attempt("ranges for some optimizer", hook_class, kind)

    def hook_method(self, kind: "Any", name: str, label: str) -> None:
        self.replace(kind, name, self.ranged(label, getattr(kind, name)))

    def hook_waits(self, torch: "Any") -> None:
        loading = torch.utils.data.dataloader
        self.hook_method(loading._BaseDataLoaderIter, "__next__", "DataLoader wait")
        self.hook_method(loading.DataLoader, "__iter__", "DataLoader start")

    def hook_fetches(self, torch: "Any") -> None:
        fetching = torch.utils.data._utils.fetch
        self.hook_method(fetching._MapDatasetFetcher, "fetch", "DataLoader fetch")
        self.hook_method(fetching._IterableDatasetFetcher, "fetch", "DataLoader fetch")

    def hook_collectives(self, distributed: "Any") -> None:
        if not distributed.is_available():
            return
        calls = {**vars(distributed), **vars(distributed.distributed_c10d)}
        names = [name for name in COLLECTIVES.split() if name in calls]
        pairs = [(calls[name], self.ranged(name, calls[name])) for name in names]
        self.replace_everywhere(pairs)

        def keep_compilable(functional: "Any") -> None:
            # Dynamo finds collectives in this table, which holds whichever form it met at import.
            remaps = getattr(functional, "traceable_collective_remaps", {})
            for original, wrapper in pairs:
                remap = remaps.get(original) or remaps.get(wrapper)
                if remap:
                    remaps[original] = remaps[wrapper] = remap

        functional = "torch.distributed._functional_collectives"
        self.after_import(functional, "compiled collectives", keep_compilable)

    def hook_dynamo(self, dynamo: "Any") -> None:
        self.attempt("hooks hidden from torch.compile", hide_from_dynamo, dynamo, globals())
        if self.ranks:
            names = vars(self.ranks)
            self.attempt("hooks hidden from torch.compile", hide_from_dynamo, dynamo, names)
        if not self.wants_ranges:
            return
        self.attempt("ranges for torch.compile", self.hook_compilation, dynamo)
        self.attempt("ranges for compiling backward", self.hook_backward_compilation, dynamo)

    def compiling(self, label: str) -> "Iterator[None]":
        """A range with none inside it: what runs there runs on fake tensors."""
        outer, operators = self.thread.compiling, self.operators
        # Printing a symbolic shape would fix it.
        muted = operators if operators and not (outer or operators.program_is_profiling) else None
        running, place = self.thread.running, self.thread.running.place
        try:
            self.probe.push(label)
            self.thread.compiling, running.place = True, None
            if muted:
                muted.set_observed(False)
            yield
        finally:
            self.thread.compiling, running.place = outer, place
            self.probe.pop()
            if muted:
                muted.set_observed(True)

    def hook_compilation(self, dynamo: "Any") -> None:
        from contextlib import contextmanager

        # Not Dynamo's callbacks: they lack the function's name, and `reset()` drops them.
        compile_frame, compiling = dynamo.convert_frame._compile, contextmanager(self.compiling)

        def ranged_compile(*args: "Any", **kwargs: "Any") -> "Any":
            name = getattr(args[0] if args else kwargs.get("code"), "co_name", "unknown")
            with compiling(f"torch.compile ({name})"):
                return compile_frame(*args, **kwargs)

        self.replace(dynamo.convert_frame, "_compile", disguised(ranged_compile, compile_frame))

    def hook_backward_compilation(self, dynamo: "Any") -> None:
        from contextlib import contextmanager

        handler = type(dynamo.callback_handler)
        lazy_backward = dynamo.callback.CallbackTrigger.LAZY_BACKWARD
        announce, compiling = handler.install_callbacks, contextmanager(self.compiling)

        @contextmanager
        def ranged_compile(announced: "Any") -> "Iterator[None]":
            with compiling("torch.compile (backward)"), announced:
                yield

        def announce_with_range(*args: "Any", **kwargs: "Any") -> "Any":
            announced = announce(*args, **kwargs)
            is_backward = any(value is lazy_backward for value in (*args, *kwargs.values()))
            return ranged_compile(announced) if is_backward else announced

        self.replace(handler, "install_callbacks", disguised(announce_with_range, announce))

    def hook_operators(self, torch: "Any") -> None:
        import atexit

        operators = Operators(torch, self.wants_shapes, self.thread)
        try:
            operators.start()
        except RuntimeError as error:
            if "without CUDA" not in str(error):
                raise
            self.note(f"PyTorch {torch.__version__} has no CUDA, so it emits no operator ranges")
            return
        if not is_main_thread():
            operators.stop()
        self.operators = operators
        atexit.register(operators.stop)
        self.undoing += [operators.stop, lambda: atexit.unregister(operators.stop)]
        self.attempt("room for its own profiler", self.hook_profilers, torch, operators)
        if self.wants_shapes:
            symbolic = "torch.fx.experimental.symbolic_shapes"
            self.after_import(symbolic, "care of symbolic shapes", self.hook_symbolic_shapes)

    def hook_symbolic_shapes(self, symbolic: "Any") -> None:
        # Reading a symbolic shape fixes it, which makes torch.export fail.
        hooks, is_traced, create = self, self.is_traced, symbolic.ShapeEnv.__init__

        def create_without_shapes(*args: "Any", **kwargs: "Any") -> None:
            if not is_traced() and hooks.operators and not hooks.thread.compiling:
                hooks.note("operator ranges lack shapes from the first use of symbolic ones")
                hooks.attempt("care of symbolic shapes", hooks.operators.drop_shapes)
            create(*args, **kwargs)

        self.replace(symbolic.ShapeEnv, "__init__", disguised(create_without_shapes, create))

    def hook_profilers(self, torch: "Any", operators: Operators) -> None:
        hooks, is_traced = self, self.is_traced

        def give_way() -> None:
            operators.stop()
            operators.program_is_profiling = True

        def resume() -> None:
            operators.program_is_profiling = False
            if hooks.installed and is_main_thread():
                operators.start()

        def giving_way(enable: "Function") -> "Function":
            def enable_profiler(*args: "Any", **kwargs: "Any") -> "Any":
                if is_traced():
                    return enable(*args, **kwargs)
                hooks.attempt("pause of operator ranges", give_way)
                try:
                    return enable(*args, **kwargs)
                except Exception:
                    if not operators.any_profiler_is_on():
                        hooks.attempt("operator ranges after its own profiler", resume)
                    raise

            return disguised(enable_profiler, enable)

        def resuming(disable: "Function") -> "Function":
            def disable_profiler(*args: "Any", **kwargs: "Any") -> "Any":
                if is_traced():
                    return disable(*args, **kwargs)
                try:
                    return disable(*args, **kwargs)
                finally:
                    hooks.attempt("operator ranges after its own profiler", resume)

            return disguised(disable_profiler, disable)

        wraps: dict[str, Function]
        wraps = {"_enable_profiler": giving_way, "_enable_profiler_legacy": giving_way}
        wraps.update(_disable_profiler=resuming, _disable_profiler_legacy=resuming)
        calls = vars(torch.autograd)
        self.replace_everywhere(
            [(calls[name], wrap(calls[name])) for name, wrap in wraps.items() if name in calls]
        )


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


def cell_of_step(step: "Any", optimizer_file: str) -> "Any":
    """Where PyTorch's own wrapper of an optimizer's `step` keeps the function that it calls."""
    while True:
        code = step.__code__
        if code.co_filename == optimizer_file and code.co_name == "wrapper":
            return step.__closure__[code.co_freevars.index("func")]
        step = step.__wrapped__


def hide_from_dynamo(dynamo: "Any", names: "dict[str, Any]") -> None:
    """Makes Dynamo run a module's functions as they are. What they call is still compiled."""
    functions = list(names.values())
    for kind in names.values():
        if isinstance(kind, type) and kind.__module__ == names["__name__"]:
            functions += vars(kind).values()
    codes: list[CodeType] = [each.__code__ for each in functions if type(each) is type(install)]
    for code in codes:
        codes += [constant for constant in code.co_consts if type(constant) is type(code)]
        dynamo.eval_frame.skip_code(code)


def install(
    probe: "Probe", operators: bool, shapes: bool, ranges: bool = True, ranks: "Any" = None
) -> "Callable[[], None]":
    """Hooks PyTorch, now or once it has been imported. Returns what undoes that."""
    hooks = Hooks(probe, operators, shapes)
    hooks.wants_ranges, hooks.ranks = ranges, ranks
    hooks.watcher.after_import("torch", hooks.hook_torch)
    return hooks.remove
