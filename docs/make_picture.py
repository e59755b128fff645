"""Make report.png, the README's picture. It needs Chromium on PATH.

python docs/make_picture.py [RUN]

Without a saved run, it runs the demo first.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from harness.report import write_report

OFFLINE = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
WIDTH = 1240


def photograph(report: Path) -> None:
    """The first screen, and the replay at the moment of a push."""
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": WIDTH, "height": 1400}, device_scale_factor=1.5)
        page.goto(report.absolute().as_uri())
        push = page.locator("option", has_text="Takes a push while moving").first.get_attribute("value")
        page.get_by_label("Trial").select_option(push)
        bottom = page.evaluate("document.querySelector('.player').getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 6}
        page.screenshot(path=Path(__file__).with_name("report.png"), clip=clip)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        if not sys.argv[1:]:
            subprocess.run([sys.executable, "-m", "harness.cli", "run", "--demo", f"--harness-report={scratch}"])
        photograph(write_report(sys.argv[1] if sys.argv[1:] else scratch))
