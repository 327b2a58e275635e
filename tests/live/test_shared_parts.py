"""Save follows a text into its fragment, and an inherited grader or variant into its base."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.support.sessions import opened, replace_in, suite_files, write
from workbench.features.history.rollback import restore_prompt
from workbench.files.text import previewing_writes
from workbench.live import cases, graders, saving, variants
from workbench.suite.edits import Copy, Edits
from workbench.suite.saving import save_edits
from workbench.suite.template_edits import TemplateWriter
from workbench.ui import header

BASE = """model: openai:m  # ours
judge: openai:j
params: {seed: 1}
cases: [{id: a, input: q}]
graders:
  - {type: length, max: 5}  # short
  - {type: judge, criteria: 'Judge it. {{> name.md }}'}
"""
PROMPT = "First.\n{{> ../s/tone.md }}\nLast.\n"
TONE = "Be kind to {{> name.md }} staff.\nBe brief.\n"
SUITE = "extends: s/base.yaml\nvariants: p\n"


@pytest.fixture(autouse=True)
def files():
    texts = {"s/base.yaml": BASE, "s/tone.md": TONE, "s/name.md": "the Acme Corp\n"}
    write(texts | {"p/v1.txt": PROMPT, "suite.yaml": SUITE})


def edit(session, name, old, new):
    text = variants.page_of(session.editing, name).fields["system"]
    assert old in text
    variants.set_field(session, name, "system", text.replace(old, new))


def changed_by(action, *arguments):
    before = suite_files()
    action(*arguments)
    return {name: text for name, text in suite_files().items() if text != before.get(name)}


@pytest.mark.parametrize(
    ("old", "new", "file", "text"),
    [
        ("brief", "short", "s/tone.md", TONE.replace("brief", "short")),
        ("brief.", "brief. Or not.", "s/tone.md", TONE.replace("brief.", "brief. Or not.")),
        ("Be brief", "New.\nBe brief", "s/tone.md", TONE.replace("Be brief", "New.\nBe brief")),
        ("\nBe brief.", "", "s/tone.md", "Be kind to {{> name.md }} staff.\n"),
        ("Acme", "Apex", "s/name.md", "the Apex Corp\n"),
        ("First.", "First.\nBe good.", "p/v1.txt", PROMPT.replace("First.", "First.\nBe good.")),
        ("Last.", "New.\nLast.", "p/v1.txt", PROMPT.replace("Last.", "New.\nLast.")),
        ("Be kind to the Acme Corp staff.\nBe brief.\n", "", "p/v1.txt", "First.\nLast.\n"),
        (
            "brief.\nLast.",
            "done!",
            "p/v1.txt",
            "First.\nBe kind to {{> ../s/name.md }} staff.\nBe done!\n",
        ),
        (
            "First.\nBe kind to the Acme Corp staff.\nBe brief.\nLast.",
            "All\nis new\nhere\nnow",
            "p/v1.txt",
            "All\nis new\nhere\nnow\n",
        ),
    ],
)
def test_an_edit_goes_to_the_file_that_holds_the_text(old, new, file, text):
    session = opened()
    edit(session, "v1", old, new)
    is_shared = file.startswith("s/")
    assert ("may use" in header.changes(session)["problem"]) == is_shared
    assert changed_by(saving.save, session) == {file: text}
    assert ("Other suites may share" in str(header.header(session))) == is_shared


def test_any_edit_reads_back():
    bits = st.sampled_from(["\n", " ", "Be", "brief.", "x", "the Acme Corp"])
    suite = wb.load(".")

    @settings(max_examples=80, deadline=None)
    @given(st.integers(0, 60), st.integers(0, 30), st.lists(bits, max_size=4).map("".join))
    def check(start, length, typed):
        writer = TemplateWriter(suite)
        old = writer.read({"file": "p/v1.txt"})
        new = old.text[:start] + typed + old.text[start + length :]
        texts = {Path("p/v1.txt"): writer.edited(old, new) + "\n"} | writer.fragment_files()
        with previewing_writes({path: text.encode() for path, text in texts.items()}):
            assert writer.read({"file": "p/v1.txt"}).text == new

    check()


def test_other_variants_follow_a_fragment_unless_they_change_it_too():
    write({"p/v2.txt": PROMPT + "Two.\n", "p/v3.txt": PROMPT + "Three.\n"})
    session = opened()
    edit(session, "v1", "brief", "short")
    edit(session, "v2", "brief", "long")
    assert list(changed_by(saving.save, session)).count("s/tone.md") == 1
    words = [variant.system.split("\n")[2] for variant in wb.load(".").variants.values()]
    assert words == ["Be short.", "Be long.", "Be short."]


def test_a_new_version_keeps_unchanged_includes_and_changes_no_fragment():
    suite = wb.load(".")
    v1 = suite.variants["v1"]
    new = v1.edited(name="v2", system=v1.system.replace("brief", "short"))
    assert changed_by(save_edits, suite, Edits({"v2": Copy(new, "v1")})) == {
        "p/v2.txt": "First.\nBe kind to {{> ../s/name.md }} staff.\nBe short.\nLast.\n"
    }
    Path("p/v2.txt").unlink()
    past = v1.spec() | {"system": "Older.\n" + v1.system}
    assert changed_by(restore_prompt, suite, "v1", past) == {"p/v2.txt": "Older.\n" + PROMPT}


def test_a_writers_include_is_never_expanded():
    suite = wb.load(".")
    new = suite.variants["v1"].edited(name="v2", system="{{> ../s/name.md }}")
    with pytest.raises(wb.InputError):
        save_edits(suite, Edits({"v2": Copy(new, "v1")}))
    assert not Path("p/v2.txt").exists()


def test_a_session_follows_fragments_and_bases():
    session = opened()
    replace_in("s/name.md", "Acme", "Another")
    assert saving.follow_files(session)
    assert "Another" in session.state.saved.variants["v1"].system
    replace_in("s/base.yaml", "seed: 1", "seed: 22")
    assert saving.follow_files(session)
    assert session.state.saved.variants["v1"].params == {"seed": 22}


def test_inherited_graders_are_edited_in_the_base_and_new_ones_in_the_suite():
    session = opened()
    length, judge = graders.forms(session.editing)
    graders.set_option(session, length, "max", "7")
    graders.set_option(session, judge, "criteria", "Judge that. the Acme Corp")
    graders.add(session, "json_valid")
    assert changed_by(saving.save, session) == {
        "s/base.yaml": BASE.replace("max: 5", "max: 7").replace("Judge it", "Judge that"),
        "suite.yaml": SUITE + "graders:\n  - {type: json_valid}\n",
    }
    graders.remove(session, next(iter(graders.forms(session.editing))))
    with pytest.raises(wb.InputError, match=r"length comes from s/base.yaml"):
        saving.save(session)


def test_an_inherited_param_is_overridden_and_an_inherited_case_is_edited():
    session = opened()
    variants.set_field(session, "v1", "params", "top_p: 1")
    cases.set_field(session, "a", "input", "other")
    assert changed_by(saving.save, session) == {
        "s/base.yaml": BASE.replace("input: q", "input: other"),
        "suite.yaml": SUITE + "params: {seed: null, top_p: 1}\n",
    }


def test_an_inherited_variant_is_edited_in_the_base():
    listing = "variants:\n  v1: 'One. {{> name.md }}'  # why\nbaseline: v1\n"
    write({"s/base.yaml": BASE + listing, "suite.yaml": "extends: s/base.yaml\n"})
    session = opened()
    edit(session, "v1", "One.", "Two.")
    variants.rename(session, "v1", "main")
    wanted = listing.replace("One.", "Two.").replace("v1", "main")
    assert changed_by(saving.save, session) == {"s/base.yaml": BASE + wanted}


def test_options_from_files_stay_in_their_files():
    tools = (
        "[{file: s/f.yaml}, {name: g, description: {file: s/g.md}, parameters: {file: s/g.json}}]"
    )
    own = f"variants: {{v1: {{tools: {tools}}}}}\n"
    own += "graders: [{type: judge, name: own, criteria: {file: s/own.md}}]\n"
    write({"s/f.yaml": "name: f", "s/g.md": "Gets it.\n", "s/g.json": '{"type": "object"}'})
    write({"s/own.md": "Good for {{> name.md }}?\n", "suite.yaml": "extends: s/base.yaml\n" + own})
    session = opened()
    typed = variants.page_of(session.editing, "v1").fields["tools"]
    variants.set_field(session, "v1", "tools", typed.replace("Gets", "Finds"))
    judge = list(graders.forms(session.editing))[-1]
    graders.set_option(session, judge, "criteria", "Bad for the Acme Corp?")
    assert changed_by(saving.save, session) == {
        "s/g.md": "Finds it.\n",
        "s/own.md": "Bad for {{> name.md }}?\n",
    }
