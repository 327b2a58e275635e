"""The guides' pictures. Each is taken at its place, while the guide is followed."""

from playwright.sync_api import expect

from scripts.pictures.demo import wait_until_idle


def take_pictures(guide, reader):
    def take(file):
        SCENES[file.stem](reader)
        reader.page.screenshot(path=file)

    reader.follow(guide, at_picture=take)


def report(path):
    """Make a scene that shows the top of this page."""
    return lambda reader: reader.page.goto((reader.folder / path).as_uri())


def tutorial_workbench(reader):
    lab = reader.notebook
    lab.button("Expand").click()
    lab.button("Baseline").click()
    lab.box("Git branch or commit").fill("main")
    lab.page.keyboard.press("Enter")
    expect(lab.button("Baseline")).to_contain_text("main")
    lab.button("Run").click()
    broken = lab.app.locator('[role=grid] [data-change="regressed"]').first
    expect(broken).to_be_visible()
    wait_until_idle(lab)
    broken.click()
    wait_until_idle(lab)


def agent_steps(reader):
    lab = reader.notebook
    lab.button("Expand").click()
    lab.button("Run").click()
    expect(lab.cell("name-the-day", "when")).to_have_attribute("data-status", "pass")
    wait_until_idle(lab)
    lab.cell("name-the-day", "when").click()
    expect(lab.answer("name-the-day")).to_contain_text("track_order")
    wait_until_idle(lab)


def reading_traces(reader):
    lab = reader.notebook
    lab.button("Expand").click()
    expect(lab.button("✓ Pass")).to_be_visible()
    wait_until_idle(lab)


def cost_and_quality(reader):
    lab = reader.notebook
    lab.button("Expand").click()
    lab.tab("Analysis")
    lab.app.get_by_text("Cost and speed").first.click()
    wait_until_idle(lab)


# By the name of the picture's file.
SCENES = {
    "tutorial-workbench": tutorial_workbench,
    "tutorial-report": report("reports/reviews.html"),
    "answers-report": report("reports/bots.html"),
    "agent-steps": agent_steps,
    "guide-traces": reading_traces,
    "pull-request-blocked": report("reports/orders.html"),
    "pull-request-passed": report("reports/index.html"),
    "cheaper-model": cost_and_quality,
    "nightly-report": report("reports/reviews.html"),
}
