"""Ranges for torch.compile, which must not compile our wrappers."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

    from .hooks import Hooks, disguised


def hook_dynamo(hooks: "Hooks", dynamo: "Any") -> None:
    hooks.attempt("hooks hidden from torch.compile", hide_from_dynamo, dynamo, globals())
    if not hooks.wants_ranges:
        return
    hooks.attempt("ranges for torch.compile", hook_compilation, hooks, dynamo)
    hooks.attempt("ranges for compiling backward", hook_backward_compilation, hooks, dynamo)


def hide_from_dynamo(dynamo: "Any", names: "dict[str, Any]") -> None:
    """Makes Dynamo run a module's functions as they are. What they call is still compiled."""
    functions = list(names.values())
    for kind in names.values():
        if isinstance(kind, type) and kind.__module__ == names["__name__"]:
            functions += vars(kind).values()
    codes: list[CodeType] = [each.__code__ for each in functions if type(each) is type(disguised)]
    for code in codes:
        codes += [constant for constant in code.co_consts if type(constant) is type(code)]
        dynamo.eval_frame.skip_code(code)


def compiling_range(hooks: "Hooks", label: str) -> "Iterator[None]":
    """A range with none inside it: what runs there runs on fake tensors."""
    outer, operators = hooks.thread.compiling, hooks.operators
    # Printing a symbolic shape would fix it.
    muted = operators if operators and not (outer or operators.program_is_profiling) else None
    running, place = hooks.thread.running, hooks.thread.running.place
    try:
        hooks.probe.push(label)
        hooks.thread.compiling, running.place = True, None
        if muted:
            muted.set_observed(False)
        yield
    finally:
        hooks.thread.compiling, running.place = outer, place
        hooks.probe.pop()
        if muted:
            muted.set_observed(True)


def hook_compilation(hooks: "Hooks", dynamo: "Any") -> None:
    from contextlib import contextmanager

    # Not Dynamo's callbacks: they lack the function's name, and `reset()` drops them.
    compile_frame, compiling = dynamo.convert_frame._compile, contextmanager(compiling_range)

    def ranged_compile(*args: "Any", **kwargs: "Any") -> "Any":
        name = getattr(args[0] if args else kwargs.get("code"), "co_name", "unknown")
        with compiling(hooks, f"torch.compile ({name})"):
            return compile_frame(*args, **kwargs)

    hooks.replace(dynamo.convert_frame, "_compile", disguised(ranged_compile, compile_frame))


def hook_backward_compilation(hooks: "Hooks", dynamo: "Any") -> None:
    from contextlib import contextmanager

    handler = type(dynamo.callback_handler)
    lazy_backward = dynamo.callback.CallbackTrigger.LAZY_BACKWARD
    announce, compiling = handler.install_callbacks, contextmanager(compiling_range)

    @contextmanager
    def ranged_compile(announced: "Any") -> "Iterator[None]":
        with compiling(hooks, "torch.compile (backward)"), announced:
            yield

    def announce_with_range(*args: "Any", **kwargs: "Any") -> "Any":
        announced = announce(*args, **kwargs)
        is_backward = any(value is lazy_backward for value in (*args, *kwargs.values()))
        return ranged_compile(announced) if is_backward else announced

    hooks.replace(handler, "install_callbacks", disguised(announce_with_range, announce))
