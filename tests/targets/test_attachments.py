"""Images and PDFs."""

import base64
import json
import sqlite3
from pathlib import Path

import pytest

import workbench as wb
from tests.support.agents import files_in, picture
from tests.support.service import APIS
from workbench.core import attachments

RED = picture()
PDF = picture(kind="PDF")
WITH_FILE = {"v1": {"attach": ["file"]}}
REMOTE = "https://example.com/a.png"


@pytest.fixture
def table(write_suite):
    """Writes data/cases.csv with these files, beside a.png, its copy, and a PDF."""
    Path("data").mkdir()
    for name, content in {"a.png": RED, "copy.jpg": RED, "a, b.pdf": PDF}.items():
        Path("data", name).write_bytes(content)

    def write(*files, **keys):
        rows = "".join(f'c{i},"{file}",Describe.\n' for i, file in enumerate(files))
        Path("data/cases.csv").write_text(f"id,file,input\n{rows}")
        return write_suite(**{"cases": "data/cases.csv", "variants": WITH_FILE} | keys)

    return write


@pytest.mark.parametrize("api", APIS)
def test_each_api_gets_its_own_shapes(table, service, api):
    service.answer = lambda call: "seen"
    inline = f"data:image/jpeg;base64,{base64.b64encode(RED).decode()}"
    files = ["a.png", "copy.jpg", inline, "a, b.pdf; a.png", REMOTE]
    suite = table(*files, model=service.model(api))
    assert wb.run(suite, concurrency=1).complete
    png = "image/png", RED
    assert [files_in(call) for call in service.calls] == [
        ([png], "Describe."),
        ([("application/pdf", PDF), png], "Describe."),
        ([REMOTE], "Describe."),
    ]


def test_a_file_counts_by_its_bytes_and_is_stored_once(table, service):
    service.answer = lambda call: "seen"
    suite = wb.load(table("a.png", "copy.jpg", graders=[{"type": "exact", "value": "seen"}]))
    wb.accept_baseline(suite)
    assert [wb.run(suite).calls, wb.run(suite).calls] == [0, 0]
    Path("data/a.png").write_bytes(picture("blue"))
    assert wb.run(suite).calls == 1
    assert wb.gate(suite, accepted=True).changed == ["c0"]
    Path("data/a.png").unlink()
    [file] = wb.history(suite).run(0).transcript("v1", "c0").messages[0].attachments
    assert file.load() == RED
    with sqlite3.connect(".workbench/store.sqlite") as store:
        assert store.execute("SELECT count(*) FROM files").fetchone() == (2,)


def test_an_image_alone_is_a_case_and_a_judge_can_see_it(service):
    def judge(messages):
        url = messages[-1]["content"][0]["image_url"]["url"]
        verdict = "pass" if url.startswith("data:image/png") else "fail"
        return json.dumps({"verdict": verdict})

    Path("a.png").write_bytes(RED)
    service.answer = lambda call: str(files_in(call) == ([("image/png", RED)], ""))
    graders = [{"type": "judge", "criteria": "It is right.", "attach": True}, "exact"]
    cases = [{"file": "a.png", "expected": "True"}]
    model = service.model("anthropic")
    suite = wb.Suite(cases=cases, variants=WITH_FILE, model=model, judge=judge, graders=graders)
    assert wb.run(suite).cells.status[0] == "pass"


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("gone.png", "gone.png does not exist"),
        ("cases.csv", "is not a PNG, JPEG, GIF, WebP or PDF"),
        ("big.png", "the limit is"),
        ("data:image/png;base64,A", "not valid base64"),
        ("../../private.png", "is outside the project"),
        ("link.png", "is outside the project"),
        ("file:///etc/passwd", "is outside the project"),
    ],
)
def test_a_bad_file_is_named_with_its_case(table, command, service, monkeypatch, file, message):
    monkeypatch.setattr(attachments, "LARGEST_ATTACHMENT", 5000)
    Path("data/big.png").write_bytes(RED + bytes(5000))
    Path("data/link.png").symlink_to(Path("..", "..", "private.png"))
    result = command("run", table("a.png", file))
    assert result.code == 2
    assert service.calls == []
    assert "line 3: in file of case 'c1'" in result.err
    assert message in result.err


def test_the_suite_can_allow_another_folder(table, tmp_path_factory, service):
    service.answer = lambda call: "seen"
    other = tmp_path_factory.mktemp("other") / "a.png"
    other.write_bytes(RED)
    assert wb.run(table(other, attach_from=str(other.parent))).complete


def test_a_model_that_cannot_take_a_file_is_refused_before_any_call(table, service):
    variants = {"paid": "Go.", "v1": {"attach": "file", "model": "local"}}
    with pytest.raises(wb.InputError, match="local reads only text"):
        wb.run(table("a.png", variants=variants))
    with pytest.raises(wb.InputError, match="takes no PDF by its URL"):
        wb.run(table("https://example.com/a.pdf"))
    assert service.calls == []


def test_the_estimate_counts_an_image(table, service):
    Path("data/large.png").write_bytes(picture(size=(1400, 1400)))
    model = service.model(price={"input": 1e6, "output": 0})
    assert 2500 < wb.estimate(table("large.png", model=model)).cost < 2600


def test_init_notices_a_column_of_paths(table, command, service):
    Path("data/t.csv").write_text("Photo,label\na.png,red\ncopy.jpg,blue\n")
    result = command("init", "data/t.csv", "--out", "mine", "--json")
    assert result.json["columns"] == {"label": "expected", "Photo": "attach"}
    file = Path("mine/suite.yaml")
    file.write_text(file.read_text().replace("local", json.dumps(service.model()), 1))

    def answer(call):
        files, _ = files_in(call)
        return "red" if files == [("image/png", RED)] else ""

    service.answer = answer
    assert wb.run("mine").cells.status.tolist() == ["pass", "fail"]


def test_the_page_shows_thumbnails(table, service, page):
    service.answer = lambda call: "seen"
    page.set_content(wb.run(table("a.png", "a, b.pdf", REMOTE))._repr_html_())
    widths = "all => all.map(image => image.naturalWidth)"
    assert page.locator("[role=rowheader] img").evaluate_all(widths) == [40, 160]
    page.locator('[data-case="c1"]').click()
    assert page.locator("dialog img").count() == 1
