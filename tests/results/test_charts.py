"""Charts with many long names, as a browser draws them."""

from itertools import pairwise

import pytest

import workbench as wb

VARIANTS = [f"support-prompt <b>$x$</b> model=gpt-5.6-terra, temperature=0.{i}" for i in range(8)]
CLIPPED = """root => {
    const box = root.getBoundingClientRect();
    return [...root.querySelectorAll("text")].filter(text => {
        const own = text.getBoundingClientRect();
        return own.width && (own.left < box.left - 1 || own.right > box.right + 1
            || own.top < box.top - 1 || own.bottom > box.bottom + 1);
    }).map(text => text.textContent);
}"""


def long_named_run(classes):
    names = [f"balance_not_updated_after_cheque_or_cash_deposit_{i}" for i in range(classes)]
    cases = []
    for number in range(2 * classes):
        label = names[number % classes]
        other = names[(number + 1) % classes]
        said = {f"o{i}": other if number % (i + 2) == 0 else label for i in range(8)}
        cases.append({"input": f"q{number}", "expected": label, "tags": [label], **said})
    variants = {name: {"recorded": f"o{i}"} for i, name in enumerate(VARIANTS)}
    return wb.run(wb.Suite(cases=cases, variants=variants, graders=["label"]))


@pytest.mark.parametrize(
    ("kind", "classes"),
    [("pass_rate", 3), ("failures", 3), ("tags", 77), ("confusion", 77), ("confusion", 5)],
)
def test_labels_are_whole_and_in_the_templates_colour(page, kind, classes):
    chart = long_named_run(classes).chart(kind)
    assert chart.layout.xaxis.title.text
    chart.layout.template.layout.font.color = "rgb(1, 2, 3)"
    page.set_viewport_size({"width": 700, "height": 800})
    page.set_content(chart.to_html())
    plot = page.locator(".js-plotly-plot")
    texts = plot.locator("text:not(.heatmap-label text)")
    texts.first.wait_for(state="attached")
    assert set(VARIANTS) <= set(texts.all_text_contents())
    assert plot.evaluate(CLIPPED) == []
    boxes = [tick.bounding_box() for tick in plot.locator(".xtick text").all()]
    assert all(left["x"] + left["width"] <= right["x"] for left, right in pairwise(boxes))
    assert set(texts.evaluate_all("all => all.map(text => text.style.fill)")) == {"rgb(1, 2, 3)"}
