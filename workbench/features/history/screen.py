"""The section History, in Analysis: alerts, trends and past runs."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from workbench.features.history.history import History, news_items, run_records
from workbench.features.history.news import NewsItem
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.util.values import Json


class _Read(NamedTuple):
    """What was read from the store, which holds until there is another run."""

    run_ids: list[str]
    section: Json
    news: dict[str, list[NewsItem]]


_read: WeakKeyDictionary[Session, _Read] = WeakKeyDictionary()


def history(session: Session) -> Json:
    read = _latest(session)
    news = {kind: [_news(session, item) for item in items] for kind, items in read.news.items()}
    return read.section | news


def _latest(session: Session) -> _Read:
    from workbench.features.history.section import history_section  # which imports plotly

    read = _read.get(session)
    if read and session.busy:
        return read
    suite = session.state.suite
    records = run_records(suite, session.settings)
    run_ids = [record.id for record in records]
    if read is None or read.run_ids != run_ids:
        news = news_items(History(suite, session.settings, records=records))
        read = _Read(run_ids, history_section(records, len(news["alerts"])).to_dict(), news)
        _read[session] = read
    return read


def _news(session: Session, item: NewsItem) -> Json:
    """Give an alert or a change, with those of its cases that the matrix has."""
    shown = session.run._matrix.cases
    return {
        "topic": item.topic,
        "text": on_screen(item.on_page or item.text, session.run.suite),
        "ids": [case.id for case in item.cases if case.id in shown],
    }


VIEWS = {"history": history}
