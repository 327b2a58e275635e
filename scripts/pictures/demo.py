"""The README's animation and the pictures of the screen, from the demo on the embedded model."""

import io

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from tests.support.docs import ROOT

IMAGES = ROOT / "docs/images"
CAPTION_HEIGHT = 56


class Animation:
    """Screenshots of a page, each with a caption under it."""

    def __init__(self, page):
        self._page = page
        self._frames = []
        self._milliseconds = []

    def add(self, caption, seconds):
        screen = Image.open(io.BytesIO(self._page.screenshot()))
        frame = Image.new("RGB", (screen.width, screen.height + CAPTION_HEIGHT), "#1f2328")
        frame.paste(screen)
        middle = screen.width / 2, screen.height + CAPTION_HEIGHT / 2
        font = ImageFont.load_default(size=26)
        ImageDraw.Draw(frame).text(middle, caption, fill="white", font=font, anchor="mm")
        self._frames.append(frame)
        self._milliseconds.append(seconds * 1000)

    def save(self, file):
        first, *rest = self._frames
        first.save(file, save_all=True, append_images=rest, duration=self._milliseconds, loop=0)


def take_pictures(reader):
    reader.shell("workbench init triage --example triage")
    with reader.lab("triage") as lab:
        lab.button("Expand").click()
        record_loop(lab).save(IMAGES / "loop.gif")
        show_coverage(lab)
        lab.page.screenshot(path=IMAGES / "coverage.png")


def record_loop(lab):
    animation = Animation(lab.page)
    lab.button("Run").click()
    graded = lab.app.locator('[role=grid] :is([data-status="pass"], [data-status="fail"])')
    for count in (2, 10, 20, 30, 40):
        expect(graded.nth(count)).to_be_attached()
        animation.add("1. Run every prompt on every case", seconds=0.6)
    expect(lab.verdict).to_contain_text("v3 wins")
    graded.first.hover()
    lab.page.mouse.wheel(0, 1000)
    wait_until_idle(lab)
    animation.add("2. v3 wins, but it breaks a case that v1 passes", seconds=3)

    lab.app.locator('[data-variant="v3"][data-change="regressed"]').click()
    expect(lab.answer("v3")).to_be_visible()
    wait_until_idle(lab)
    animation.add("3. Open the case, and read both answers", seconds=3)

    lab.button("Why?").click()
    expect(lab.button("Try without")).to_be_visible()
    wait_until_idle(lab)
    animation.add("4. Ask why: it names the lines that broke the case", seconds=4)
    lab.page.screenshot(path=IMAGES / "workbench.png")

    lab.button("Try without").click()
    expect(lab.answer("v4")).to_contain_text("pass")
    wait_until_idle(lab)
    lab.open_case.get_by_role("button", name="Close").click()
    lab.button("Run").click()
    expect(lab.verdict).to_contain_text("v4 wins")
    wait_until_idle(lab)
    animation.add("5. Without them, the prompt breaks nothing", seconds=4)
    lab.button("Save").click()
    return animation


def show_coverage(lab):
    lab.tab("Prompts")
    lab.button("v3").click()
    lab.button("Check coverage").click()
    lab.app.get_by_role("dialog").get_by_role("button", name="Check").click()
    expect(lab.app).to_contain_text("guards")
    wait_until_idle(lab)


def wait_until_idle(lab):
    expect(lab.button("Stop")).to_have_count(0)
    lab.page.mouse.move(0, 0)
    lab.page.wait_for_timeout(1000)
