"""The cell magic %%tutti."""

from __future__ import annotations

import ast
import importlib
import shlex
import sys
from types import CodeType
from typing import Any

from . import _binary
from ._run import Run


def _compile(shell: Any, cell: str) -> tuple[CodeType, CodeType | None]:
    """The statements, and the last one apart if it has a value to show."""
    source = shell.transform_cell(cell)
    name = shell.compile.cache(source)  # so that tracebacks show its lines
    tree = shell.transform_ast(shell.compile.ast_parse(source, name))
    last = None
    if tree.body and isinstance(tree.body[-1], ast.Expr):
        last = shell.compile(ast.Expression(tree.body.pop().value), name, "eval")
    return shell.compile(tree, name, "exec"), last


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext tutti` calls."""

    def tutti(line: str, cell: str) -> object:
        """Records the cell. The line takes the options of `tutti profile`.

        The run is left in the variable `tutti_run`, and a notebook shows its viewer.
        """
        words = shlex.split(line)
        if "--help" in words or "-h" in words:
            print(_binary.run("profile", "--help")[0], end="")
            return None
        statements, last = _compile(shell, cell)
        scopes = shell.user_global_ns, shell.user_ns
        with Run(words) as run:
            shell.user_ns["tutti_run"] = run
            exec(statements, *scopes)
            value = eval(last, *scopes) if last else None
        if hasattr(shell, "kernel"):
            importlib.import_module("IPython.display").display(run.view())
        return value

    shell.register_magic_function(tutti, "cell")


def register_if_in_ipython() -> None:
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", None)
    shell = get_shell() if get_shell else None
    if shell:
        load_ipython_extension(shell)
