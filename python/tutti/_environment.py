"""The variables through which the probe, late libraries and children find a recording."""

from __future__ import annotations

import os
from typing import Mapping, MutableMapping

# For each variable that is set for a recording: our value, and the one before.
_changes: dict[str, tuple[str, str | None]] = {}


def enter(variables: Mapping[str, str]) -> None:
    for name, value in variables.items():
        _changes[name] = (value, os.environ.get(name))
        os.environ[name] = value


def _undo(environment: MutableMapping[str, str]) -> None:
    for name, (ours, before) in list(_changes.items()):
        if environment.get(name) != ours:
            continue  # the program has set it since
        if before is None:
            del environment[name]
        else:
            environment[name] = before


def leave() -> None:
    _undo(os.environ)
    _changes.clear()


def unrecorded() -> dict[str, str]:
    environment = dict(os.environ)
    _undo(environment)
    return environment
