"""The pages in headless Chromium, with no GPU."""

import subprocess
import sys

import numpy as np
import pytest
from optional import imported
from playwright.sync_api import sync_playwright
from seeing import SENSORS, write_seer

from harness.analysis.saved import saved_robot
from harness.cli import main
from harness.results import open_run
from harness.robot.kinematics import Kinematics

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PICTURE = "document.querySelector('canvas').toDataURL()"
PIXELS = """test => {
    const canvas = document.querySelector('canvas');
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    const fits = {
        blue: (r, g, b) => b > r + 50 && b > g,
        orange: (r, g, b) => r > b + 40 && g > b + 20,
        purple: (r, g, b) => r > g + 30 && b > r + 20,
        black: (r, g, b) => r === g && g === b && r < 60,
    }[test];
    let count = 0;
    for (let at = 0; at < data.length; at += 4) count += fits(data[at], data[at + 1], data[at + 2]);
    return count / (data.length / 4);
}"""


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails on any console message, dialog or request for anything else."""
    pages, problems = [], []

    def open_page(path, width=1280, height=720, **options):
        page = browser.new_page(viewport={"width": width, "height": height}, offline=True, **options)
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


@pytest.mark.parametrize(("width", "height", "scheme"), [(1280, 720, "light"), (375, 667, "dark")])
def test_the_first_screen_has_the_verdict_and_its_reason(visit, run, width, height, scheme):
    page = visit(run / "report.html", width, height, color_scheme=scheme)
    for selector, text in (("h1", "FAIL: not fit to ship"), (".reasons li", "upright in 0 of 2 trials")):
        element = page.locator(selector).first
        assert text in element.inner_text()
        assert element.bounding_box()["y"] + element.bounding_box()["height"] < height
    page.evaluate("document.querySelectorAll('details').forEach((box) => (box.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_names_stay_text(visit, run):
    page = visit(run / "report.html")
    assert "<script>alert(1).onnx" in page.locator(".verdict").inner_text()
    assert "<script>alert(1).onnx" in page.title()
    assert "It sways <b>on purpose</b>." in page.locator("#findings").inner_text()
    assert "<i>$^$_knee" in page.locator("svg text").all_text_contents()
    assert "</script><img src=x" in page.locator("#tests").text_content()
    assert page.locator("img").count() == 0


def test_the_replay_opens_on_the_failure_and_moves_when_scrubbed(visit, run):
    page = visit(run / "report.html")
    assert "mujoco: fell" in page.locator(".stage").inner_text()
    assert page.locator("[data-part=marks] span").all_inner_texts() == ["push", "fall"]
    assert page.evaluate(PIXELS, "blue") > 0.005
    fallen = page.evaluate(PICTURE)
    page.get_by_label("Time").press("Home")
    assert page.evaluate(PICTURE) != fallen
    assert "fell" not in page.locator(".stage").inner_text()
    page.get_by_role("button", name="Play").click()
    page.locator(".stage").get_by_text("mujoco: fell").wait_for()


def test_ghosts_share_one_picture(visit, run):
    page = visit(run / "report.html")
    assert (page.locator("canvas").count(), page.evaluate(PIXELS, "orange")) == (2, 0)
    page.get_by_label("Layout").select_option("ghosts")
    assert page.locator("canvas").count() == 1
    assert page.evaluate(PIXELS, "orange") > 0


def test_the_player_puts_each_link_where_the_harness_does(visit, run):
    folder = open_run(run)
    robot, trace = saved_robot(folder), folder.trace("takes_a_blow-mujoco-0")
    kinematics = Kinematics(robot, trace.poses)
    places = visit(run / "report.html").evaluate("player.tracks[0].placesAt(Infinity).map((place) => place.pos)")
    np.testing.assert_allclose(places, [kinematics.link(i).pos[-1] for i in range(len(robot.links))], atol=1e-3)


def test_a_print_has_the_failures_plots(visit, run):
    page = visit(run / "report.html")
    plot = page.locator("details.test", has_text="Takes a blow").locator("svg").first
    assert not plot.is_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert plot.is_visible()


def test_a_comparison_shows_the_policies_side_by_side(visit, run, limp_run, tmp_path):
    assert main(["compare", str(run), str(limp_run), f"--html={tmp_path / 'both.html'}"]) == 1
    page = visit(tmp_path / "both.html")
    assert page.locator("h1").inner_text() == "FAIL: worse than the baseline"
    regression = page.locator("optgroup[label=Worse] option", has_text="Walks").get_attribute("value")
    page.locator("select:has(optgroup)").select_option(regression)
    assert page.locator(".stage .series").all_inner_texts() == ["limp.onnx: fell", "<script>alert(1).onnx"]


def test_the_replay_shows_what_a_perceptive_policy_saw(visit, tmp_path):
    imported("embreex")
    camera = {
        "position": [0.2, 0, 0.1],
        "angles": [0, 20, 0],
        "pixels": [16, 12],
        "fov": 90,
        "range": [0.05, 3],
        "hz": 25,
    }
    write_seer(tmp_path / "seer.onnx", sensors=SENSORS | {"depth": camera})
    (tmp_path / "test_it.py").write_text(
        "from harness.suite import *\n"
        "@scenario(Reach(), seconds=0.5, terrain=Terrain([Box((0.75, 0, 0.5), (0.1, 4, 1))], 'wall'), trials=2)\n"
        "def test_it(trials, navigation): navigation(trials)\n"
    )
    options = ["--policy=seer.onnx", "--engine=mujoco", "--harness-jobs=1", "--harness-report=run"]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, check=True, capture_output=True)
    page = visit(tmp_path / "run" / "report.html")
    table = page.locator("#navigation").inner_text()
    assert ("0/2" in table, "found no way (2)" in table) == (True, True)
    assert "dashed: the command" not in page.content()  # it takes a goal
    page.locator("canvas").scroll_into_view_if_needed()
    page.wait_for_function(f"({PIXELS})('purple') > 0 && ({PIXELS})('black') > 0")
    page.get_by_label("What it saw").uncheck()
    assert [page.evaluate(PIXELS, colour) for colour in ("purple", "black")] == [0, 0]
