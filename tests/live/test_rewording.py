"""The replacements that an edit of a captured text comes to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.captured import replaced
from workbench.live.rewording import Rewording

TEMPLATE = "You help {0} today. Be brief.\nThe order is {0}. Be kind."
texts = st.lists(st.sampled_from(["a", "b", "ab", " ", ". ", ".", "\n", "。"]), max_size=12).map(
    "".join
)


@pytest.mark.parametrize(
    "edited",
    [
        "You serve {0} today. Be brief.\nThe order is {0}. Be kind.",
        "You serve {0} well. Be brief.\nThe order is {0}. Be kind.",
        "First! You help {0} today. Be brief.\nThe order is {0}. Be kind.",
        "You help {0} today. Be brief.\nThe order is {0}. Check it. Be kind.",
        "You help {0} today.\nThe order is {0}. Be kind.\nSign off.",
        "You help dear {0} today. Be brief.\nThe order is {0}, now. Be kind.",
    ],
)
def test_an_edit_beside_a_cases_own_text_reaches_every_case(edited):
    edit = Rewording(TEMPLATE.format("Ann"), edited.format("Ann"), [], [TEMPLATE.format("Bo Li")])
    pairs = edit.replacements(now={}, saved={})
    assert replaced(TEMPLATE.format("Cy"), pairs) == edited.format("Cy")


def test_saved_pairs_and_those_of_other_texts_stay():
    saved = {"brief": "exact", "Find": "Get"}
    edit = Rewording("Be brief. Be kind.", "Be exact. Be fair.", ["Find it."])
    pairs = edit.replacements(now=saved, saved=saved)
    assert pairs == saved | {"Be kind.": "Be fair."}
    typed_back = edit._replace(wanted="Be exact. Be kind.")
    assert typed_back.replacements(now=pairs, saved=saved) == saved


@given(
    written=texts.filter(bool),
    wanted=texts,
    sibling=texts.filter(bool),
    other=texts,
    now=st.dictionaries(texts.filter(bool), texts, max_size=2),
)
def test_the_text_becomes_what_was_typed_and_no_other_changes(
    *, written, wanted, sibling, other, now
):
    siblings = [sibling] if sibling != written else []
    pairs = Rewording(written, wanted, siblings, [other]).replacements(now=now, saved=now)
    assert "" not in pairs
    assert replaced(written, pairs) == wanted
    for text in siblings:
        assert replaced(text, pairs) == replaced(text, now)
