import pytest
from playwright.sync_api import expect

from demonstrations.published import as_published
from tests.demonstrations.conftest import A, B, C, D, url
from tests.demonstrations.test_editor import open_editor, press
from tests.demonstrations.test_review import final

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

W = "`WAIT`"


@pytest.fixture
def page(page_of, reviewer):
    return page_of(reviewer)


def review_of(page, demonstration):
    open_editor(page, url("review-demonstration", demonstration.submission.item_id))


def finish(page, keys="Enter"):
    press(page, keys)
    page.wait_for_url("**/review?after=*")


@pytest.mark.parametrize(
    ("keys", "word", "groups"),
    [
        ("q q", "Accept", [[A, B, C, D]]),
        ("Shift+W", "Accept", [[A], [B, C]]),
        ("w q", "Settle", [[A], [B, C, D]]),
        ("j w Enter q", "Settle", [[A, B, C]]),
        ("Shift+W Alt+ArrowDown", "Settle", [[A, B], [C]]),
        ("Shift+W c End x", "Accept", [[A, B, C, D]]),
        ("Shift+Q e Control+a w Enter", "Settle", [[A, W, C, D]]),
        ("Shift+W x z", "Accept", [[A], [B, C]]),
    ],
)
def test_keys_decide_and_the_button_says_what_will_happen(page, written, keys, word, groups):
    written(A, B, C, D)
    review_of(page, written(A, B, C, cuts=[1], rater="other"))
    press(page, keys)
    expect(page.locator("#submit-words")).to_have_text(word)
    finish(page)
    assert (as_published(final())["grouped-action"], final().submission.settled) == (groups, word == "Settle")


def test_the_mouse_takes_a_side_and_a_reload_keeps_it(page, written):
    written(A, "`TYPING` <img src=x>")
    review_of(page, written(A, B, rater="other"))
    page.get_by_title("Take this, from writer").click()
    page.reload()
    expect(page.locator(".result").last).to_contain_text("<img src=x>")


def test_a_comment_goes_back_to_its_line(page, page_of, annotator, written):
    review_of(page, written(A, B, rater=annotator))
    press(page, "ArrowDown m")
    page.keyboard.type("Needless.\n")
    finish(page, "r Control+Enter")
    open_editor(own := page_of(annotator), url("next"))
    press(own, "Delete")
    expect(own.locator("#lines li", has_text="report")).to_contain_text("Needless.")


def test_two_others_can_be_compared(page, written):
    written(A), written(B, rater="second")
    review_of(page, written(C, rater="third"))
    page.get_by_label("Second side").select_option(label="third")
    expect(page.locator("#lines")).to_contain_text("enter")
