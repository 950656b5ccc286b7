"""From a result folder to exported labels, through the real command, server and worker."""

import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.runs import sample_screens, write_runs
from tests.subgoals.screen import press, shorthand, wait_until_fetched, wait_until_saved

pytestmark = pytest.mark.browser

REAL_RUN = Path(__file__).parents[3] / "shared/data/osworld-runs/steve-r1/chrome"


def own_run(folder):
    write_runs(folder, runs=1, steps=9, screens=sample_screens(2))
    return folder


@pytest.mark.parametrize(
    "source",
    [
        own_run,
        pytest.param(
            lambda folder: REAL_RUN,
            id="real_run",
            marks=[pytest.mark.real_data, pytest.mark.skipif(not REAL_RUN.exists(), reason="no outside data")],
        ),
    ],
)
def test_import_plan_label_and_export(source, store, new_context, tmp_path):
    assert store.json("import", source(tmp_path / "runs"))["steps"] == 9
    store.add_user("lead")
    store.start()
    page = new_context().new_page()
    store.sign_in(page, "lead")
    page.get_by_role("navigation").get_by_role("link", name="Next").click()
    page.get_by_role("link", name="Write the next plan").click()
    page.wait_for_load_state("networkidle")
    page.keyboard.type("Open the settings\nFind the search engines\nChoose another")
    press(page, "Control+Enter")

    wait_until_saved(page, 0)
    press(page, "d f t 3 s a d")
    wait_until_saved(page, 5)
    wait_until_fetched(page)
    store.kill()
    press(page, "Shift+F d s")
    expect(page.locator("#save-status")).to_contain_text("Not saved")
    store.start()
    wait_until_saved(page, 7)
    page.reload()
    wait_until_saved(page, 7)
    press(page, "s a Enter")
    expect(page.get_by_text("Nothing left for you to label")).to_be_visible()

    page.get_by_role("navigation").get_by_role("link", name="Export").click()
    page.locator("button[value='osworld-pro']").click()
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("link", name="Download").first.click(timeout=60_000)
    store.run("export", "osworld-pro", tmp_path / "out")
    exported = (tmp_path / "out/labels.jsonl").read_bytes()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.read(next(name for name in archive.namelist() if name.endswith("labels.jsonl"))) == exported
    labelling = json.loads(exported)
    assert shorthand(labelling["steps"]) == "1p 1c 2n - 2p 2c+3p 3n 3n -"
    assert (labelling["rater"], labelling["steps"][2]["errors"]) == ("lead", ["scroll"])
    (scores,) = store.json("report", "subgoals")["agents"].values()
    assert (scores["solved"], scores["subgoals_completed"]) == (0, pytest.approx(2 / 3))
    assert scores["irrelevant_steps"] == pytest.approx(2 / 9)
