"""Takes the docs' screenshots from the sample study."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests import chromium
from tests.server import Store

IMAGES = Path(__file__).parents[1] / "docs" / "images"
KEYS = "sdasfdadst4st4s3d2sdf"  # As the sample's strict rater labelled the run.
STEP = 16


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        store = Store(Path(folder))
        try:
            page = chromium.launch(playwright).new_page(viewport={"width": 1366, "height": 768})
            page.goto(store.start("demo", "--no-browser"))
            page.goto(f"{store.url}/p/sample/runs?q=expense-claim-script-wasteful")
            run = page.locator("tbody a[href*='/runs/']").first.get_attribute("href")
            page.goto(f"{store.url}{run}/label")
            for key in KEYS:
                page.keyboard.press(key)
            expect(page.locator("#step-number")).to_have_text(str(STEP), timeout=30_000)
            expect(page.locator("#save-status")).to_have_text("Saved")
            expect(page.locator("#stage")).to_have_attribute("data-state", "shown")
            page.screenshot(path=IMAGES / "labelling.png")
        finally:
            store.kill()


if __name__ == "__main__":
    main()
