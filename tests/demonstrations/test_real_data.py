import json
import statistics
from collections import Counter
from pathlib import Path

import pytest

from demonstrations import choosing, listing
from demonstrations.published import as_published
from demonstrations.sides import Choice, Diff
from tests.demonstrations.test_editor import edit, parsed_alike, press
from tests.study import make_task

FOLDER = Path(__file__).parents[3] / "shared/data/osworld-human"
pytestmark = [pytest.mark.real_data, pytest.mark.skipif(not FOLDER.exists(), reason="../shared/data is absent")]

# From the key's own time stamp to the first task after the frame that shows it.
TIME_KEYS = """() => {
  window.times = [];
  addEventListener("keydown", ({ timeStamp, key }) => ["Shift", "Alt"].includes(key) || requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => times.push(performance.now() - timeStamp);
    channel.port2.postMessage(0);
  }), true);
}"""


@pytest.fixture(scope="module")
def published():
    return [json.loads(path.read_bytes())["human-ground-truth"] for path in sorted(FOLDER.glob("*/*.json"))]


def test_osworld_human_comes_back_equal_with_its_defects_named(project, imported, published):
    for value in published:
        imported(value["single-action"], value["grouped-action"], task=make_task(project))
    stored = choosing.standing(project).order_by("pk")
    assert [as_published(demonstration) for demonstration in stored] == published
    assert listing.totals(stored) == {"tasks": 369, "actions": 6010, "groups": 3312}
    tasks = {kind: count for kind, _, count in listing.kind_choices(stored, "")}
    assert (tasks["lists-differ"], tasks["lengths-differ"], tasks["bare-group"], tasks["count"]) == (47, 16, 2, 1)
    assert Counter(defect["kind"] for row in stored for defect in row.defects)["bare-group"] == 12


def test_either_list_of_any_published_demonstration_can_be_taken_whole(project, imported, published):
    for value in published:
        diff = Diff([imported(value["single-action"], value["grouped-action"], task=make_task(project))])
        for position, side in enumerate(diff.sides):
            cells = enumerate((diff.cells(row)[position] or {"text": "", "cut": False} for row in diff.rows), 1)
            actions, cuts = diff.result({row: Choice(text=cell["text"], cut=cell["cut"]) for row, cell in cells})
            assert ([action["text"] for action in actions], cuts) == (side.texts, side.cuts)
            assert side.is_whole or side.demonstration.defects


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_the_page_reads_every_published_line_as_the_server_does(page_of, reviewer, written, published):
    edit(page := page_of(reviewer), written("`WAIT`"))
    parsed_alike(page, sorted({text for value in published for text in value["single-action"]}))


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_keys_paint_promptly_on_the_longest_demonstration(page_of, reviewer, imported, published):
    longest = max(published, key=lambda value: len(value["single-action"]))
    edit(page := page_of(reviewer), imported(longest["single-action"], longest["grouped-action"]))
    rounds = {
        "moving": "ArrowDown ArrowRight PageDown ArrowUp " * 10,
        "editing": "Home " + "ArrowDown c x z Alt+ArrowDown Delete z z " * 5,
        "typing": "a c Space " + "t h e Space m e n u " * 5,
    }
    page.evaluate(TIME_KEYS)
    for name, keys in rounds.items():
        for key in keys.split():
            press(page, key)
            page.wait_for_timeout(150)
        times = page.evaluate("times.splice(0)")
        median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{name}: median {median:.0f} ms, p95 {p95:.0f} ms")
        assert median < 200  # Loose, since tests share their machine.
