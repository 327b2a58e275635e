"""What runs in a report's kernel before the notebook's own cells."""

import json
from typing import Any

from workbench.core.gc_pause import collect_rarely
from workbench.core.values import Json
from workbench.engine import report_scope

PLOTLY = "application/vnd.plotly.v1+json"


def set_up(scope_file: str) -> None:
    from IPython.core.getipython import get_ipython

    collect_rarely()
    report_scope.enter(scope_file)
    shell: Any = get_ipython()
    formatter = shell.display_formatter.mimebundle_formatter
    formatter.for_type_by_name("plotly.basewidget", "BaseFigureWidget", _as_figure)


def _as_figure(widget: Any) -> Json:
    """A page has no kernel, so a FigureWidget is drawn as the figure that it is."""
    return {PLOTLY: json.loads(widget.to_json())}
