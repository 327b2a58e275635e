"""An alert or a change between two runs, with the cases that it is about."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.case import Case


class NewsItem(NamedTuple):
    """One alert or change. A page groups alerts by `topic`, and links to the `cases`."""

    text: str
    topic: str = ""
    cases: Sequence[Case] = ()
    on_page: str = ""  # in place of a `text` that has ids in it


def news_html(alerts: Sequence[NewsItem], changes: Sequence[NewsItem]) -> str:
    from workbench.results.views.html import render

    by_topic: dict[str, list[NewsItem]] = {}
    for alert in alerts:
        by_topic.setdefault(alert.topic, []).append(alert)
    return render("features/history/news.html", alerts=by_topic, changes=changes)
