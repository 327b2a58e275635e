"""In a folder of versions, no name that is given on screen leaves the baseline in doubt."""

from pathlib import Path

import pytest

import workbench as wb
from tests.support.git import commit
from tests.support.sessions import gate, opened, problems, write
from workbench.features.gate.changes import PickedCommit
from workbench.features.gate.pairing import require_baseline
from workbench.live import saving, variants


def committed(write_suite, names, **keys):
    write({f"prompts/{name}.txt": f"Be {name}.\n" for name in names})
    path = write_suite(variants="prompts", **keys)
    commit()
    session = opened(path)
    saving.pick_commit(session, "HEAD", PickedCommit.of)
    return session


def add(session, source, name):
    new = variants.add_copy(session, source)
    variants.set_field(session, new, "system", "New.")
    variants.rename(session, new, name)


@pytest.mark.parametrize(
    ("names", "new", "is_written"),
    [
        (["v1"], "no doubt", True),
        (["v1", "v2"], "zebra", True),
        (["v1"], "take 2", True),
        (["main"], "v2", True),
        (["denied", "v1"], "v2", True),
        (["v1"], "v0", True),
        (["v1"], "v2 short", False),
    ],
)
def test_a_new_variant_may_have_any_name(write_suite, names, new, is_written):
    session = committed(write_suite, names)
    add(session, names[0], new)
    assert problems(session) == []
    assert session.state.pair == (names[0], new)
    assert gate(session).run.suite._baselines[new] == names[0]
    saving.save(session)
    assert (session.load_error, session.state.pair) == ("", (names[0], new))
    assert require_baseline(wb.load(".")).name == names[0]
    assert ("baseline:" in Path("suite.yaml").read_text()) == is_written


@pytest.mark.parametrize(("old", "baseline"), [("v1", "zebra"), ("v2", "v1")])
def test_a_saved_variant_may_get_any_name(write_suite, old, baseline):
    session = committed(write_suite, ["v1", "v2"])
    variants.rename(session, old, "zebra")
    saving.save(session)
    assert require_baseline(wb.load(".")).name == baseline


def test_a_named_baseline_that_is_removed_has_a_named_successor(write_suite):
    session = committed(write_suite, ["long", "short", "v1"], baseline="v1")
    variants.remove(session, "v1")
    shown = session.state.suite.baseline
    saving.save(session)
    assert require_baseline(wb.load(".")).name == shown == "long"
