"""What the probe calls."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .compilation import hook_dynamo
    from .hooks import Hooks, Probe
    from .modules import hook_modules
    from .operators import hook_operators
    from .ranks import hook_ranks
    from .training import hook_backward, hook_collectives, hook_fetches, hook_optimizers, hook_waits


def install(
    probe: "Probe", operators: bool, shapes: bool, ranges: bool = True, ranks: bool = False
) -> "Callable[[], None]":
    """Hooks PyTorch, now or once it has been imported. Returns what undoes that."""
    hooks = Hooks(probe, operators, shapes)
    hooks.wants_ranges, hooks.wants_ranks = ranges, ranks
    hooks.watcher.after_import("torch", lambda torch: hook_torch(hooks, torch))
    return hooks.remove


def hook_torch(hooks: "Hooks", torch: "Any") -> None:
    hooks.is_traced = (
        getattr(getattr(torch, "compiler", None), "is_dynamo_compiling", None)
        or getattr(getattr(torch, "_utils", None), "is_compiling", None)
        or hooks.is_traced
    )
    if hooks.wants_ranks:
        hooks.attempt("collectives to match", hook_ranks, hooks, torch)
    hooks.after_import("torch._dynamo", "care of torch.compile", hook_dynamo, hooks)
    if not hooks.wants_ranges:
        return
    hooks.attempt("ranges for modules", hook_modules, hooks, torch)
    hooks.attempt("ranges for backward", hook_backward, hooks, torch)
    hooks.attempt("ranges for optimizers", hook_optimizers, hooks, torch)
    hooks.attempt("ranges for DataLoader waits", hook_waits, hooks, torch)
    hooks.attempt("ranges for DataLoader fetches", hook_fetches, hooks, torch)
    hooks.after_import("torch.distributed", "ranges for collectives", hook_collectives, hooks)
    if hooks.wants_operators:
        hooks.attempt("operator ranges", hook_operators, hooks, torch)
