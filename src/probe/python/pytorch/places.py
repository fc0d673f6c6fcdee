"""Names a module by where it sits in the model that calls it."""

from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Route = tuple[str, ...]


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
