"""What runs in a report's kernel before the notebook's own cells."""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from workbench.engine.report_scope import ReportScope
from workbench.engine.settings import enter_report
from workbench.usercode.output_hooks import Hooks
from workbench.util.gc_pause import collect_rarely
from workbench.util.values import Json

PLOTLY = "application/vnd.plotly.v1+json"
_UNTIL_EXIT = ExitStack()  # which is never closed


def set_up(scope_file: str) -> None:
    """Make this kernel part of the report that the file describes."""
    from IPython.core.getipython import get_ipython

    collect_rarely()
    report = ReportScope.read(Path(scope_file))
    report.parent = os.getppid()
    enter_report(report)
    os.environ["PLOTLY_RENDERER"] = "plotly_mimetype"  # which is the form that the page draws
    _UNTIL_EXIT.enter_context(Hooks().installed())  # code that timed out may print after its run
    shell: Any = get_ipython()
    formatter = shell.display_formatter.mimebundle_formatter
    formatter.for_type_by_name("plotly.basewidget", "BaseFigureWidget", _as_figure)


def _as_figure(widget: Any) -> Json:
    """Show a FigureWidget as a plain figure, since a page has no kernel."""
    return {PLOTLY: json.loads(widget.to_json())}
