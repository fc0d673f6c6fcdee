"""The answer to a question: rows, for loops, pandas and notebooks."""

from __future__ import annotations

import html
import importlib
from typing import Any, Dict, Iterable, List

_ROWS_SHOWN = 100


def _cell(value: object) -> str:
    side = "left" if isinstance(value, str) else "right"
    return f'<td style="text-align: {side}">{"" if value is None else html.escape(str(value))}</td>'


class Table(List[Dict[str, Any]]):
    """A list of rows, each a dict by the names in `columns`."""

    __module__ = "tutti"

    def __init__(self, rows: Iterable[dict[str, Any]], columns: Iterable[str]) -> None:
        super().__init__(rows)
        self.columns: list[str] = list(columns)

    def to_pandas(self) -> Any:
        """Gives a pandas.DataFrame."""
        return importlib.import_module("pandas").DataFrame(list(self), columns=self.columns)

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{html.escape(column)}</th>" for column in self.columns)
        body = "".join(
            f"<tr>{''.join(_cell(row.get(column)) for column in self.columns)}</tr>"
            for row in self[:_ROWS_SHOWN]
        )
        rest = f"<p>{_ROWS_SHOWN} of {len(self):,} rows</p>" if len(self) > _ROWS_SHOWN else ""
        # The classes keep MathJax from reading a name with dollar signs as a formula.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"
        )
