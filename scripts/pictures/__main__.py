"""Takes every picture, or those of the guides that are named. `demo` names the README's."""

import shutil
import sys
import tempfile
from functools import partial

from playwright.sync_api import expect, sync_playwright

from scripts.pictures import demo, guides
from tests.support.guides import GUIDES, Reader

WINDOW = {"width": 1280, "height": 720}
LONGEST_WAIT_MS = 240_000  # the embedded model is slow

jobs = {guide.stem: partial(guides.take_pictures, guide) for guide in GUIDES}
jobs["demo"] = demo.take_pictures

expect.set_options(timeout=LONGEST_WAIT_MS)
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for name in sys.argv[1:] or jobs:
        with tempfile.TemporaryDirectory() as folder, browser.new_context(viewport=WINDOW) as tab:
            jobs[name](Reader(folder, page=tab.new_page()))
        print(f"{name}: done")
