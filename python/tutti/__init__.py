"""Record the running interpreter with Tutti, annotate it, and read reports.

with tutti.profile() as run:
    with tutti.range("step"):
        train()
run.stats("python_sum").to_pandas()
run.view()
"""

from . import _magic
from ._annotations import capture_start, capture_stop, counter, mark
from ._annotations import range as range
from ._binary import Error
from ._magic import load_ipython_extension as load_ipython_extension
from ._report import Report
from ._report import open as open
from ._run import Run, profile
from ._table import Table
from ._viewer import Viewer

# Without `open` and `range`, so that `import *` hides no built-in.
__all__ = ["Error", "Report", "Run", "Table", "Viewer", "counter", "mark", "profile"]
__all__ += ["capture_start", "capture_stop"]

_magic.register_if_in_ipython()
