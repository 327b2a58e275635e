"""Times the live workbench in real JupyterLab. Run it as `python -m benchmarks.widget`."""

import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.timing import report
from tests.support.lab import Notebook, jupyterlab

SETUP = """
import asyncio, workbench as wb, workbench.ui.screen
names = ["v1", "v2", "v3", "v4"]
def recorded(cells):
    cases = [{"id": i, "input": f"Question {i}", "expected": str(i % 7),
              **{v: f"It is {(i + (i % 5 < n)) % 7}" for n, v in enumerate(names)}}
             for i in range(cells // 4)]
    variants = {v: {"recorded": v} for v in names}
    return wb.Suite(cases=cases, variants=variants, name=str(cells), graders=["exact", "contains"])
async def slow(messages):
    await asyncio.sleep(30 if messages[-1]["content"] > "8" else 0.01)
    return "a"
small, large = recorded(10_000), recorded(100_000)
cases = [{"input": str(i), "expected": "a"} for i in range(10_000)]
busy = wb.Suite(cases=cases, variants={"v1": slow})
"""
# Scrolls for 120 frames, and gives the seconds of the frame at the 95th percentile.
SCROLL = """async (grid) => {
    const frames = [];
    for (let i = 0, last = performance.now(); i < 120; i++) {
        grid.scrollTop += 400;
        await new Promise(requestAnimationFrame);
        frames.push(performance.now() - last);
        last = performance.now();
    }
    return frames.sort((a, b) => a - b)[114] / 1000;
}"""
# Clicks a case, and gives the seconds until its details show.
OPEN = """async (id) => {
    const started = performance.now();
    document.querySelector(`[data-case="${id}"]`).click();
    const heading = () => document.querySelector("[aria-label='The open case'] h2");
    while (heading()?.textContent !== `Question ${id}`) {
        await new Promise(requestAnimationFrame);
    }
    return (performance.now() - started) / 1000;
}"""
# Clicks a box, and gives the seconds until the first cell is drawn with another status.
SWITCH = """async (box) => {
    const status = () => document.querySelector("[data-variant]").dataset.status;
    const before = status();
    const started = performance.now();
    box.click();
    while (status() === before) await new Promise(requestAnimationFrame);
    return (performance.now() - started) / 1000;
}"""
# Notes the seconds from each key's press until its letter is in the page, ready for the next frame.
WATCH_KEYS = """(editor) => {
    window.keystrokes = [];
    let pressed = 0;
    editor.addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    editor.addEventListener("input", () => {
        const since = pressed;
        const channel = new MessageChannel();
        channel.port1.onmessage = () => keystrokes.push((performance.now() - since) / 1000);
        channel.port2.postMessage(null);
    });
}"""


def timed(page, action, condition):
    """Give the seconds from an action until a JavaScript condition holds."""
    started = time.perf_counter()
    action()
    page.wait_for_function(condition)
    return time.perf_counter() - started


def measure(page, address_of):
    cells = "wb.Workbench(small)", "wb.Workbench(large)", "wb.Workbench(busy)"
    lab = Notebook(page, address_of, SETUP, *cells)

    indexes = iter(range(4))

    def run_next():
        page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {next(indexes)}")
        lab.command("notebook:run-cell")

    def painted():
        return timed(page, run_next, "document.querySelector('[data-variant]')")

    run_next()
    painted()
    lab.button("Graders").click()
    box = lab.app.get_by_role("checkbox", name="exact")
    first = "document.querySelector('[data-variant]').dataset.status"
    switches = []
    for _ in range(8):
        switches.append(box.evaluate(SWITCH))
        page.wait_for_timeout(2000)
    page.keyboard.press("Escape")
    report("grader switch on screen, 10,000 cells", median(switches), 0.4)

    opening = [page.evaluate(OPEN, str(case)) for case in range(9)]
    report("opening a case, 10,000 cells", median(opening), 0.1)

    lab.command("notebook:clear-all-cell-outputs")
    report("first paint, 100,000 cells", painted(), 1)
    idle = "!document.querySelector('progress[aria-label=Progress]')"
    graded = timed(page, lambda: None, f"{first} == 'fail' && {idle}")
    print(f"every cell graded {graded:.1f} s later")
    page.wait_for_timeout(2000)
    report(
        "scrolling frame, 95th percentile, 100,000 cells",
        lab.app.get_by_role("grid").evaluate(SCROLL),
        1 / 30,
    )

    lab.command("notebook:clear-all-cell-outputs")
    painted()
    lab.button("Run").click()
    page.wait_for_function(f"{first} == 'pass'")
    answers = [timed(page, lambda: lab.python("1"), "true") for _ in range(9)]
    report("kernel's answer during a run", median(answers), 0.5)
    lab.tab("Prompts")
    editor = lab.box("System")
    editor.evaluate(WATCH_KEYS)

    def keystroke():
        editor.click()
        page.keyboard.type("Answer in one word, and in the customer's language. " * 2, delay=120)
        seconds = sorted(page.evaluate("keystrokes.splice(0)"))
        return seconds[len(seconds) * 95 // 100]

    report("a keystroke during a run, 95th percentile", keystroke(), 1 / 60)
    stop = lab.button("Stop")

    def stop_twice():
        stop.dispatch_event("click")
        stop.dispatch_event("click")

    report("Stop twice, with calls hanging", timed(page, stop_twice, idle), 1)
    page.wait_for_timeout(3000)
    report("a keystroke, 95th percentile, 10,000 cells", keystroke(), 1 / 60)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        root = Path(folder).resolve()
        os.chdir(root)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with jupyterlab(root, root / "home") as address_of:
            measure(browser.new_page(viewport={"width": 1400, "height": 1100}), address_of)
