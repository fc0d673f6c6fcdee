"""A range for each call of a module."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hooks import Hooks, disguised
    from .places import Holders, Place


def hook_modules(hooks: "Hooks", torch: "Any") -> None:
    # Not forward hooks: those turn fast paths off, and make torch.compile warn.
    call = torch.nn.Module.__call__
    thread, is_traced = hooks.thread, hooks.is_traced
    push, pop = hooks.probe.push, hooks.probe.pop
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

    hooks.replace(torch.nn.Module, "__call__", disguised(call_module, call))
    # Dynamo goes straight to `forward` only if `__call__` is the one that it remembers.
    hooks.replace_everywhere([(call, call_module)])
    # Names the parts of a model that is never called itself, but through a `training_step`.
    register = getattr(torch.nn.modules.module, "register_module_module_registration_hook", 0)
    if callable(register):
        hooks.undoing.append(register(registered).remove)
