"""Drives the labelling screen."""

from playwright.sync_api import expect

from annotate.models import Draft


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def open_screen(page, run):
    page.goto(f"/p/study/runs/{run.slug}/label")
    expect(page.locator("#save-status")).not_to_be_empty()
    return page


def wait_until_saved(page, labelled=None):
    if labelled is not None:
        expect(page.locator("#labelled")).to_contain_text(f"{labelled} of", timeout=15_000)
    expect(page.locator("#save-status")).to_have_text("Saved", timeout=15_000)


def shorthand(steps):
    """The inverse of `tests.study.step_labels`, with `?` for a step that is not labelled."""

    def word(targets):
        if targets is None:
            return "?"
        letter = {(True, True): "c", (True, False): "p", (False, False): "n"}
        return "+".join(f"{t['subgoal']}{letter[t['progress'], t['completed']]}" for t in targets) or "-"

    return " ".join(word(step.get("targets")) for step in steps)


def stored_steps():
    steps = Draft.objects.get(closed=False).content["steps"]
    return [steps.get(str(index), {}) for index in range(1, max(map(int, steps), default=0) + 1)]


def stored():
    return shorthand(stored_steps())


def wait_until_fetched(page):
    """Until the page holds every screenshot of the run, and so can do without the server."""
    assert page.evaluate(
        """async () => {
          const steps = JSON.parse(document.getElementById("steps").textContent);
          const screens = steps.flatMap((step) => [step.before, step.after]).filter(Boolean);
          const fetched = ({ url }) => performance.getEntriesByName(location.origin + url).length;
          const deadline = Date.now() + 30000;
          while (!screens.every(fetched) && Date.now() < deadline) await new Promise((go) => setTimeout(go, 50));
          return screens.every(fetched);
        }"""
    )
