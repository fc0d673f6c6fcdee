"""Ranges for the other parts of a step: backward, the optimizer, loading and collectives."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hooks import Function, Hooks, disguised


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


def hook_backward(hooks: "Hooks", torch: "Any") -> None:
    # Below the public functions, which TorchScript and tensor subclasses know by identity.
    autograd = torch.autograd
    if hasattr(autograd, "_engine_run_backward"):
        run = hooks.ranged("backward", autograd._engine_run_backward)
        hooks.replace(autograd, "_engine_run_backward", run)
    else:
        engine = autograd.Variable._execution_engine
        run = staticmethod(hooks.ranged("backward", engine.run_backward))
        ranged_engine = type("Engine", (type(engine),), {"run_backward": run})()
        hooks.replace(autograd.Variable, "_execution_engine", ranged_engine)


def hook_optimizers(hooks: "Hooks", torch: "Any") -> None:
    # PyTorch wraps `step` when a class is first instantiated. Our range goes inside that
    # wrapper, since a learning-rate scheduler may already hold a reference to it.
    base = torch.optim.Optimizer
    name = "_hook_for_profile" if hasattr(base, "_hook_for_profile") else "_patch_step_function"
    wrap_step = getattr(base, name)
    thread, is_traced = hooks.thread, hooks.is_traced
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

    hooks.replace(base, name, disguised(wrap_and_hook_step, wrap_step))
    kinds = [base]
    for kind in kinds:
        kinds += kind.__subclasses__()
        if getattr(kind.step, "hooked", False):
            hooks.attempt("ranges for some optimizer", hook_class, kind)


def cell_of_step(step: "Any", optimizer_file: str) -> "Any":
    """Where PyTorch's own wrapper of an optimizer's `step` keeps the function that it calls."""
    while True:
        code = step.__code__
        if code.co_filename == optimizer_file and code.co_name == "wrapper":
            return step.__closure__[code.co_freevars.index("func")]
        step = step.__wrapped__


def hook_method(hooks: "Hooks", kind: "Any", name: str, label: str) -> None:
    hooks.replace(kind, name, hooks.ranged(label, getattr(kind, name)))


def hook_waits(hooks: "Hooks", torch: "Any") -> None:
    loading = torch.utils.data.dataloader
    hook_method(hooks, loading._BaseDataLoaderIter, "__next__", "DataLoader wait")
    hook_method(hooks, loading.DataLoader, "__iter__", "DataLoader start")


def hook_fetches(hooks: "Hooks", torch: "Any") -> None:
    fetching = torch.utils.data._utils.fetch
    hook_method(hooks, fetching._MapDatasetFetcher, "fetch", "DataLoader fetch")
    hook_method(hooks, fetching._IterableDatasetFetcher, "fetch", "DataLoader fetch")


def hook_collectives(hooks: "Hooks", distributed: "Any") -> None:
    if not distributed.is_available():
        return
    calls = {**vars(distributed), **vars(distributed.distributed_c10d)}
    names = [name for name in COLLECTIVES.split() if name in calls]
    pairs = [(calls[name], hooks.ranged(name, calls[name])) for name in names]
    hooks.replace_everywhere(pairs)

    def keep_compilable(functional: "Any") -> None:
        # Dynamo finds collectives in this table, which holds whichever form it met at import.
        remaps = getattr(functional, "traceable_collective_remaps", {})
        for original, wrapper in pairs:
            remap = remaps.get(original) or remaps.get(wrapper)
            if remap:
                remaps[original] = remaps[wrapper] = remap

    functional = "torch.distributed._functional_collectives"
    hooks.after_import(functional, "compiled collectives", keep_compilable)
