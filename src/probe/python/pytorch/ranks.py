"""torch.distributed's work on the host, as collectives and messages that can be matched.

Work on GPUs is left out: its calls return at once, and its kernels tell more.
"""

from _thread import get_ident
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hooks import Function, Hooks

    Facts = tuple[str | int, ...]  # keys and their values, in turn


COLLECTIVE, MESSAGE = 1, 2

# A group's methods, by what they do: each with the place of what this member puts in.
GROUP_METHODS = {
    "all_reduce": {"allreduce": 0, "allreduce_coalesced": 0},
    "all_gather": {"allgather": 1, "_allgather_base": 1, "all_gather_single": 1},
    "reduce_scatter": {"reduce_scatter": 1, "_reduce_scatter_base": 1, "reduce_scatter_single": 1},
    "all_to_all_v": {"alltoall": 1, "alltoall_base": 1, "all_to_all_single": 1},
    "broadcast": {"broadcast": 0},
    "reduce": {"reduce": 0},
    "gather": {"gather": 1},
    "scatter": {"scatter": 0},
    "barrier": {"barrier": -1},
}


def size_of(tensors: "Any") -> int:
    if isinstance(tensors, (list, tuple)):
        return sum(map(size_of, tensors))
    return int(tensors.numel() * tensors.element_size())


def is_on_host(tensors: "Any") -> bool:
    while isinstance(tensors, (list, tuple)) and tensors:
        tensors = tensors[0]
    return bool(getattr(tensors, "is_cpu", False))


class Group:
    def __init__(self, distributed: "Any", group: "Any") -> None:
        from zlib import crc32

        self.members: list[int] = distributed.get_process_group_ranks(group)
        self.id = crc32(f"{group.group_name} {self.members}".encode()) + 2
        backend = str(distributed.get_backend(group))
        self.is_gloo = backend == "gloo"
        self.has_gloo = "gloo" in backend or backend == "undefined"
        self.counts: dict[object, int] = {}

    def number(self, what: object) -> int:
        count = self.counts.get(what, 0)
        self.counts[what] = count + 1
        return count


class Ranks:
    def __init__(self, hooks: "Hooks", distributed: "Any") -> None:
        self.hooks, self.probe, self.distributed = hooks, hooks.probe, distributed
        self.groups: dict[int, tuple[ref[Any], Group | None]] = {}
        self.pending: dict[int, tuple[ref[Any], str, Facts]] = {}
        self.reducing: Group | None = None  # whose gradients the next backward will add up

    def group_of(self, group: "Any") -> "Group | None":
        groups, key = self.groups, id(group)
        if key not in groups:
            try:
                known = Group(self.distributed, group)
                self.probe.set_rank(self.distributed.get_rank(), self.distributed.get_world_size())
            except Exception:  # one that was made by hand, and so has no name
                known = None
            groups[key] = (ref(group, lambda _: groups.pop(key, None)), known)
        return groups[key][1]

    def describe_collective(self, group: Group, place: int, args: "Any") -> "tuple[Facts, Facts]":
        identity = ("communicator", group.id, "sequence", group.number(None))
        facts: Facts = ("kind", COLLECTIVE, "ranks", len(group.members))
        if 0 <= place < len(args):
            facts += ("bytes", size_of(args[place]))
        root = getattr(args[-1], "rootRank", None) if args else None
        return identity, facts if root is None else (*facts, "root", group.members[root])

    def describe_message(self, group: Group, key: str, args: "Any") -> "tuple[Facts, Facts]":
        tensors, peer, tag = args
        number = group.number((key, peer, tag))
        route = (key, group.members[peer], "communicator", group.id, "tag", tag)
        if key == "sender":
            return (*route, "sequence", number, "bytes", size_of(tensors)), ()
        return (*route, "sequence", number), ("kind", MESSAGE, "bytes", size_of(tensors))

    def hook_method(self, method: str, name: str, describe: "Function", detail: object) -> None:
        kind = self.distributed.ProcessGroup
        original, is_traced = getattr(kind, method), self.hooks.is_traced
        hooks, probe, pending, group_of = self.hooks, self.probe, self.pending, self.group_of

        def communicate(own: "Any", /, *args: "Any", **kwargs: "Any") -> "Any":
            if is_traced():
                return original(own, *args, **kwargs)
            group = None if hooks.thread.compiling else group_of(own)
            is_ours = group and (group.is_gloo or (group.has_gloo and is_on_host(args)))
            told = is_ours and hooks.attempt(f"details of {name}", describe, group, detail, args)
            if not told:
                return original(own, *args, **kwargs)
            identity, facts = told
            try:
                began = probe.enter(name, *((*identity, *facts) if facts else ()), "async", 1)
                work = original(own, *args, **kwargs)
            finally:
                probe.leave()
            if work is not None:
                key = id(work)
                forget = ref(work, lambda _: pending.pop(key, None))
                pending[key] = (forget, name, (*identity, "pending_ns", began))
            return work

        hooks.replace(kind, method, communicate)

    def hook_waits(self) -> None:
        kind = self.distributed.distributed_c10d.Work
        original, is_traced = kind.wait, self.hooks.is_traced
        probe, pending = self.probe, self.pending

        def wait(work: "Any", /, *args: "Any", **kwargs: "Any") -> "Any":
            if is_traced() or id(work) not in pending:
                return original(work, *args, **kwargs)
            _, name, facts = pending.pop(id(work))
            try:
                probe.enter(f"wait for {name}")
                result = original(work, *args, **kwargs)
                probe.complete(name, *facts)
                return result
            finally:
                probe.leave()

        self.hooks.replace(kind, "wait", wait)

    def hook_gradients(self, torch: "Any") -> None:
        """DistributedDataParallel reduces in C++. What shows is its wait at the end of backward."""
        ranks, probe, is_traced = self, self.probe, self.hooks.is_traced
        kind, autograd = torch.nn.parallel.DistributedDataParallel, torch.autograd
        after_forward, run_backward = kind._post_forward, autograd._engine_run_backward

        def note_forward(model: "Any", /, *args: "Any", **kwargs: "Any") -> "Any":
            if not is_traced() and torch.is_grad_enabled() and model.require_backward_grad_sync:
                group = ranks.group_of(model.process_group)
                ranks.reducing = group if group and group.is_gloo else None
            return after_forward(model, *args, **kwargs)

        def backward(roots: "Any", /, *args: "Any", **kwargs: "Any") -> "Any":
            if is_traced():
                return run_backward(roots, *args, **kwargs)
            node = getattr(roots[0], "grad_fn", None) if roots else None
            if not ranks.reducing or not node or not kwargs.get("accumulate_grad"):
                return run_backward(roots, *args, **kwargs)
            group, thread = ranks.reducing, get_ident()
            ranks.reducing = None
            entered: list[int] = []

            def arrive() -> None:
                facts = ("communicator", group.id + (1 << 33), "sequence", group.number("DDP"))
                if get_ident() == thread:
                    size = ("kind", COLLECTIVE, "ranks", len(group.members))
                    entered.append(probe.enter("wait for gradients", *facts, *size))

            # Ours is queued first, and so runs just before the reducer's.
            queue = autograd.Variable._execution_engine.queue_callback
            hook = node.register_prehook(lambda _: queue(arrive))
            try:
                return run_backward(roots, *args, **kwargs)
            finally:
                hook.remove()
                if entered:
                    probe.leave()

        self.hooks.replace(kind, "_post_forward", note_forward)
        self.hooks.replace(autograd, "_engine_run_backward", backward)


def hook_ranks(hooks: "Hooks", torch: "Any") -> None:
    if not torch.distributed.is_available():
        return
    ranks = Ranks(hooks, torch.distributed)
    for name, methods in GROUP_METHODS.items():
        for method, place in methods.items():
            if hasattr(torch.distributed.ProcessGroup, method):
                ranks.hook_method(method, name, ranks.describe_collective, place)
    ranks.hook_method("send", "send", ranks.describe_message, "destination")
    ranks.hook_method("recv", "recv", ranks.describe_message, "sender")
    ranks.hook_waits()
    hooks.attempt("waits for gradients", ranks.hook_gradients, torch)
