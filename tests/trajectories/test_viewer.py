import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image
from playwright.sync_api import expect

from tests.study import make_labelling, make_plan, make_run, make_screenshot, make_task

HTML = "<img src=x onerror=alert(1)></script><b>bold</b>"


@pytest.fixture
def run(project):
    return make_run(make_task(project), 4, screenshots=True)


def show(page, run, query=""):
    page.goto(f"/p/study/runs/{run.slug}{query}")
    expect(page.locator("#stage")).to_have_attribute("data-state", "shown")
    return page


def shade_under_marker(page):
    """Hides the overlay and reads the window's pixel where the marker was."""
    box = page.locator(".mark .ink").bounding_box()
    page.keyboard.press("h")
    expect(page.locator("#overlay")).to_be_hidden()
    window = Image.open(io.BytesIO(page.screenshot(scale="css"))).convert("L")
    page.keyboard.press("h")
    expect(page.locator("#overlay")).to_be_visible()
    return window.getpixel((int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)))


@pytest.mark.browser
@pytest.mark.parametrize(("width", "height", "density"), [(1366, 768, 1), (1920, 1080, 1), (1000, 1200, 2)])
def test_the_marker_is_on_what_was_clicked(page_of, lead, run, width, height, density):
    target = make_screenshot(run.project, (1920, 1080), box=(1251, 241, 1259, 249))
    run.steps.filter(index=1).update(before=target, actions=[{"type": "click", "x": 1255, "y": 245}])
    page = show(page_of(lead, viewport={"width": width, "height": height}, device_scale_factor=density), run)
    fitted = page.locator("#frame").bounding_box()["width"]
    assert shade_under_marker(page) < 50
    page.keyboard.press("v")
    page.wait_for_timeout(50)
    expect(page.locator("#stage")).to_have_attribute("data-state", "shown")
    assert page.locator("#frame").bounding_box()["width"] > 2 * fitted
    assert shade_under_marker(page) < 50


@pytest.mark.browser
def test_a_link_opens_its_step_and_keys_flip_and_move(page_of, lead, run):
    page, step = show(page_of(lead), run, "?step=3"), run.steps.get(index=3)
    for key, screenshot in [("Shift", step.before), ("b", step.after), ("ArrowLeft", step.before)]:
        page.keyboard.press(key)
        expect(page.locator("#picture")).to_have_attribute("data-url", f"/p/study/screenshots/{screenshot.slug}")
    page.wait_for_url("**?step=2")
    expect(page.locator("#step-reasoning")).to_have_text("Reason 2.")


@pytest.mark.browser
def test_play_runs_to_the_end_and_the_filmstrip_goes_back(page_of, lead, run):
    page = show(page_of(lead), run, "?step=3")
    page.keyboard.press("p")
    expect(page.locator("#step-number")).to_have_text("4")
    page.locator("#filmstrip button").nth(1).click()
    expect(page.locator("#step-number")).to_have_text("2")


@pytest.mark.browser
def test_changes_cover_only_what_changed(page_of, lead, run):
    run.steps.filter(index=1).update(after=make_screenshot(run.project, box=(300, 200, 320, 220)))
    run.steps.filter(index=2).update(after=run.steps.get(index=2).before)
    page = show(page_of(lead), run)
    page.keyboard.press("c")
    expect(page.locator("#changes")).not_to_have_attribute("d", "")
    dimmed = "(path, [x, y]) => path.isPointInFill(new DOMPoint(x, y))"
    assert [page.locator("#changes").evaluate(dimmed, point) for point in ([310, 210], [500, 50])] == [False, True]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#caveats")).to_have_text("Nothing changed visibly.")


@pytest.mark.browser
@pytest.mark.parametrize(
    ("change", "caveat"),
    [
        ({"before": None}, "The screen before this step is missing"),
        ({"actions": [{"type": "click", "x": 50, "y": 50, "unscaled": True}]}, "scale of this step’s coordinates"),
        ({"actions": [{"type": "click", "x": 1900, "y": 50}]}, "The scale is unknown"),
    ],
)
def test_the_page_says_where_the_picture_could_mislead(page_of, lead, run, change, caveat):
    run.steps.filter(index=1).update(**change)
    expect(show(page_of(lead), run).locator("#caveats")).to_contain_text(caveat)


@pytest.mark.browser
def test_html_in_a_run_is_shown_as_text(page_of, lead, project):
    run = make_run(make_task(project, instruction=HTML), 1, screenshots=True)
    run.steps.update(reasoning=HTML, raw=HTML, actions=[{"type": "type", "text": HTML}])
    page = show(page_of(lead), run)
    for place in ["h1", "#step-reasoning", "#step-raw", "#captions", "#filmstrip"]:
        expect(page.locator(place)).to_contain_text(HTML)


def test_a_run_without_steps_opens_with_the_runners_error(client_of, lead, project):
    run = make_run(make_task(project), 0, remarks=["Time limit exceeded"])
    assert "Time limit exceeded" in client_of(lead).get(f"/p/study/runs/{run.slug}/label", follow=True).text


@pytest.mark.parametrize("page", ["", "/label"])
def test_ten_times_the_data_takes_no_more_queries(client_of, lead, project, page):
    def queries(size):
        task = make_task(project)
        make_plan(task, size)
        run = make_run(task, 3 * size, screenshots=True)
        for rater in range(size):
            make_labelling(run, "1p", f"rater-{rater}")
        client = client_of(lead)
        client.get(f"/p/study/runs/{run.slug}{page}")
        with CaptureQueriesContext(connection) as captured:
            assert client.get(f"/p/study/runs/{run.slug}{page}").status_code == 200
        return len(captured)

    assert queries(2) == queries(20)


def test_a_screenshot_is_served_unchanged_and_only_in_its_project(client_of, lead, outsider, run, settings):
    screenshot = run.steps.first().before
    response = client_of(lead).get(f"/p/study/screenshots/{screenshot.slug}")
    assert response.getvalue() == (settings.MEDIA_ROOT / screenshot.storage_name).read_bytes()
    assert client_of(outsider).get(f"/p/other/screenshots/{screenshot.slug}").status_code == 404


def test_a_damaged_screenshot_has_no_thumbnail(client_of, lead, run, settings):
    screenshot = run.steps.first().before
    url = f"/p/study/screenshots/{screenshot.slug}/thumbnail"
    assert Image.open(io.BytesIO(client_of(lead).get(url).content)).size == (320, 180)
    stored = settings.MEDIA_ROOT / screenshot.storage_name
    stored.write_bytes(stored.read_bytes()[:80])
    assert client_of(lead).get(url).status_code == 404
