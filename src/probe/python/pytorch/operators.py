"""Operator ranges, from PyTorch's own NVTX emission."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hooks import Function, Hooks, ThreadState, disguised, is_main_thread


class Operators:
    """Keeps PyTorch's NVTX emission on, as emit_nvtx does, but without initialising CUDA.

    It is a profiler, of which a thread can have only one, and autograd's threads inherit it. A
    thread must not end with it on, so only the main thread keeps it between ranges.
    """

    def __init__(self, torch: "Any", shapes: bool, thread: "ThreadState") -> None:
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


def hook_operators(hooks: "Hooks", torch: "Any") -> None:
    import atexit

    operators = Operators(torch, hooks.wants_shapes, hooks.thread)
    try:
        operators.start()
    except RuntimeError as error:
        if "without CUDA" not in str(error):
            raise
        hooks.note(f"PyTorch {torch.__version__} has no CUDA, so it emits no operator ranges")
        return
    if not is_main_thread():
        operators.stop()
    hooks.operators = operators
    atexit.register(operators.stop)
    hooks.undoing += [operators.stop, lambda: atexit.unregister(operators.stop)]
    hooks.attempt("room for its own profiler", hook_profilers, hooks, torch, operators)
    if hooks.wants_shapes:
        symbolic = "torch.fx.experimental.symbolic_shapes"
        hooks.after_import(symbolic, "care of symbolic shapes", hook_symbolic_shapes, hooks)


def hook_symbolic_shapes(hooks: "Hooks", symbolic: "Any") -> None:
    # Reading a symbolic shape fixes it, which makes torch.export fail.
    is_traced, create = hooks.is_traced, symbolic.ShapeEnv.__init__

    def create_without_shapes(*args: "Any", **kwargs: "Any") -> None:
        if not is_traced() and hooks.operators and not hooks.thread.compiling:
            hooks.note("operator ranges lack shapes from the first use of symbolic ones")
            hooks.attempt("care of symbolic shapes", hooks.operators.drop_shapes)
        create(*args, **kwargs)

    hooks.replace(symbolic.ShapeEnv, "__init__", disguised(create_without_shapes, create))


def hook_profilers(hooks: "Hooks", torch: "Any", operators: Operators) -> None:
    is_traced = hooks.is_traced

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
    hooks.replace_everywhere(
        [(calls[name], wrap(calls[name])) for name, wrap in wraps.items() if name in calls]
    )
