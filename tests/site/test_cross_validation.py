"""Two annotators and a reviewer, from invitation to export, through the real server."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.runs import sample_screens, write_runs
from tests.server import PASSWORD
from tests.subgoals.screen import press, shorthand, wait_until_saved

pytestmark = pytest.mark.browser


def go(page, *links):
    for name in links:
        page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()
    return page


def test_from_invitation_to_export(store, new_context, tmp_path):
    write_runs(tmp_path / "runs", runs=1, steps=12, screens=sample_screens(2), agent="secret-agent")
    store.run("import", tmp_path / "runs")
    store.add_user("lead")
    store.start()
    lead = new_context().new_page()
    store.sign_in(lead, "lead")

    def invited(name, role):
        go(lead, "Study", "Team").get_by_label("Role", exact=True).select_option(role)
        lead.get_by_role("button", name="Make a link").click()
        page = new_context().new_page()
        page.goto(lead.get_by_label("Invitation link").input_value())
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_role("button", name="Join", exact=True).click()
        return page

    first, second, reviewer = (
        invited("first", "annotator"),
        invited("second", "annotator"),
        invited("third", "reviewer"),
    )
    queue = go(lead, "Study", "Queues").get_by_role("form", name="Labellings (subgoals)")
    queue.get_by_label("Double-labelled").fill("100")
    queue.get_by_role("button", name="Save").click()
    expect(lead.get_by_text("1 in the sample")).to_be_visible()

    go(lead, "Next").get_by_role("link", name="Write the next plan").click()
    lead.wait_for_load_state("networkidle")
    lead.keyboard.type("Open the file\nAdd the sum\nSave it")
    press(lead, "Control+Enter")
    expect(lead.get_by_text("1 plan waits for a reviewer’s approval")).to_be_visible()
    expect(go(first, "Next").get_by_text("Nothing left for you to label")).to_be_visible()
    go(reviewer, "Review").get_by_role("link", name="Start reviewing").click()
    expect(reviewer.get_by_text("Saved", exact=True)).to_be_visible()
    press(reviewer, "Enter")
    expect(reviewer.get_by_text("Nothing to review")).to_be_visible()

    for page, keys in [(first, "d d d f d d d f d d f a"), (second, "d s d f a d s f d s f d")]:
        assert "secret-agent" not in go(page, "Runs").content()
        wait_until_saved(go(page, "Next"), 0)
        press(page, f"{keys} Enter")
        expect(page.get_by_text("Nothing left for you to label")).to_be_visible()

    expect(go(reviewer, "Review").get_by_role("row").last).to_contain_text("5 of 12 steps")
    reviewer.get_by_role("link", name="Start reviewing").click()
    wait_until_saved(reviewer)
    keys = "q w q a q Enter"
    press(reviewer, keys)
    expect(reviewer.get_by_text("Nothing to review")).to_be_visible()
    assert len(keys.split()) <= 15

    store.run("export", "osworld-pro", tmp_path / "out")
    lines = map(json.loads, (tmp_path / "out/labels.jsonl").read_text().splitlines())
    assert {line["rater"]: (shorthand(line["steps"]), line["final"], line["settled"]) for line in lines} == {
        "first": ("1p 1p 1p 1c 2p 2p 2p 2c 3p 3p 3c -", False, False),
        "second": ("1p 1n 1p 1c - 2p 2n 2c 3p 3n 3c 3p", False, False),
        "third": ("1p 1p 1p 1c - 2p 2p 2c 3p - 3c -", True, True),
    }
    progress = store.json("report", "agreement")["questions"]["progress"]
    assert (progress["items_compared"], progress["percent_agreement"]) == (10, pytest.approx(0.7))
    assert [pair["raters"] for pair in progress["pairs"]] == [["first", "second"]]
